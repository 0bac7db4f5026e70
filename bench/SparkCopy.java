import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/** Copies a table with the Spark connector. Each row keeps the write time of one of its columns. */
public final class SparkCopy {
    private static final String FORMAT = "org.apache.spark.sql.cassandra";
    private static final String HOST = "spark.cassandra.connection.host";

    /** Takes SOURCE-HOST TARGET-HOST KEYSPACE TABLE TIMED-COLUMN. */
    public static void main(String[] arguments) {
        String source = arguments[0], target = arguments[1], keyspace = arguments[2], table = arguments[3];
        SparkSession spark = SparkSession.builder().getOrCreate();
        spark.read().format(FORMAT)
            .option(HOST, source).option("keyspace", keyspace).option("table", table)
            .load()
            .selectExpr("*", "writetime(" + arguments[4] + ") AS row_time")
            .write().format(FORMAT)
            .option(HOST, target).option("keyspace", keyspace).option("table", table)
            .option("writetime", "row_time")
            .mode(SaveMode.Append)
            .save();
        spark.stop();
    }
}
