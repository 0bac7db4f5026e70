#include "job/job_file.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file.h"

namespace cqlferry {
namespace {

class JobFileReader {
public:
    explicit JobFileReader(std::string path) : path_(std::move(path)) {}

    JobFile read(const YAML::Node& root) {
        each_entry(root, [&](const std::string& name, const YAML::Node& key, const YAML::Node& value) {
            if (name == "source") {
                job_.source = scalar(value);
            } else if (name == "target") {
                job_.target = scalar(value);
            } else if (name == "tables" && value.IsSequence() && std::ranges::any_of(value, &YAML::Node::IsMap)) {
                for (const YAML::Node& table : value) job_.tables.push_back(rule(table));
            } else {
                std::string option = name;
                std::ranges::replace(option, '_', '-');
                job_.settings.push_back({option, values(value), place(key)});
            }
        });
        if (job_.source.empty()) refuse("{} has no 'source'", path_);
        return job_;
    }

private:
    std::string place(const YAML::Node& node) const {
        return fmt::format("{}:{}", path_, std::max(node.Mark().line, 0) + 1);
    }

    void each_entry(const YAML::Node& node, const auto& visit) const {
        if (!node.IsMap()) refuse("{}: expected entries of the form 'name: value'", place(node));
        std::set<std::string> seen;
        for (const auto& entry : node) {
            const std::string name = scalar(entry.first);
            if (!seen.insert(name).second) refuse("{}: '{}' is given twice", place(entry.first), name);
            if (entry.second.IsNull()) refuse("{}: '{}' has no value", place(entry.first), name);
            visit(name, entry.first, entry.second);
        }
    }

    std::string scalar(const YAML::Node& node) const {
        if (!node.IsScalar()) refuse("{}: expected a single value", place(node));
        return node.Scalar();
    }

    /// Of a value, a list, or a map, whose entries become `name=value`.
    std::vector<std::string> values(const YAML::Node& node) const {
        std::vector<std::string> all;
        if (node.IsMap()) {
            each_entry(node, [&](const std::string& name, const YAML::Node&, const YAML::Node& value) {
                all.push_back(name + "=" + scalar(value));
            });
        } else if (node.IsSequence()) {
            for (const YAML::Node& item : node) all.push_back(scalar(item));
        } else {
            all.push_back(scalar(node));
        }
        return all;
    }

    TableRule rule(const YAML::Node& node) const {
        if (node.IsScalar()) return {.from = node.Scalar()};
        TableRule rule;
        each_entry(node, [&](const std::string& name, const YAML::Node& key, const YAML::Node& value) {
            if (name == "from") {
                rule.from = scalar(value);
            } else if (name == "to") {
                rule.to = scalar(value);
            } else if (name == "filter") {
                rule.filter = scalar(value);
            } else if (name == "drop") {
                rule.drops = values(value);
            } else if (name == "rename") {
                each_entry(value, [&](const std::string& from, const YAML::Node&, const YAML::Node& to) {
                    rule.renames[from] = scalar(to);
                });
            } else {
                refuse("{}: a table takes from, to, filter, rename and drop, but not '{}'", place(key), name);
            }
        });
        if (rule.from.empty()) refuse("{}: a table needs 'from'", place(node));
        return rule;
    }

    std::string path_;
    JobFile job_;
};

}  // namespace

JobFile JobFile::read(const std::filesystem::path& path) {
    try {
        return JobFileReader(path).read(YAML::Load(read_file(path)));
    } catch (const YAML::Exception& error) {
        refuse("{}:{}: {}", path.string(), error.mark.line + 1, error.msg);
    }
}

}  // namespace cqlferry
