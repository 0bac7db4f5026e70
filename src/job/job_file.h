#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mapping/mapping.h"

namespace cqlferry {

struct JobFile {
    /// Stands for the option of that name.
    struct Setting {
        std::string name;
        std::vector<std::string> values;
        std::string place;  ///< `file:line`
    };

    std::string source;
    std::string target;
    std::vector<TableRule> tables;
    std::vector<Setting> settings;

    /// Reads YAML, and so JSON too. Refusals give the line.
    static JobFile read(const std::filesystem::path& path);
};

}  // namespace cqlferry
