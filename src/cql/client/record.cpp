#include "cql/client/record.h"

namespace cqlferry::cql {

std::string Record::text(const std::string& name) const { return has(name) ? fields_.at(name).bytes : ""; }

int64_t Record::number(const std::string& name, int64_t otherwise) const {
    return has(name) ? integer_of(fields_.at(name).bytes) : otherwise;
}

std::vector<std::string> Record::list(const std::string& name) const {
    std::vector<std::string> items;
    if (!has(name) || !fields_.at(name).type.is_collection()) return items;
    for (const Cell item : items_of(fields_.at(name).type, fields_.at(name).bytes)) items.emplace_back(item.bytes());
    return items;
}

TextMap Record::map(const std::string& name) const {
    const std::vector<std::string> items = list(name);
    TextMap entries;
    for (size_t i = 0; i + 1 < items.size(); i += 2) entries[items[i]] = items[i + 1];
    return entries;
}

std::vector<Record> Record::all_of(const Rows& rows) {
    std::vector<Record> records(rows.row_count);
    ByteReader in(rows.cells);
    for (Record& record : records) {
        for (const ColumnSpec& column : rows.columns) {
            if (const Cell cell = in.cell(); cell.has_value()) {
                record.fields_[column.name] = {column.type, std::string(cell.bytes())};
            }
        }
    }
    return records;
}

}  // namespace cqlferry::cql
