#pragma once

#include <string>
#include <vector>

namespace cqlferry {

/// A table that the selftest copies. In its statements, `$T` stands for the table and `$K` for the keyspace.
struct Specimen {
    std::string name;
    std::string shows;
    std::string definition;  ///< What follows the name in CREATE TABLE
    std::vector<std::string> writes;
    bool is_optional = false;  ///< Some servers cannot create it.
};

/// The user types that the specimens need.
std::vector<std::string> specimen_types();
std::vector<Specimen> specimens();

}  // namespace cqlferry
