#pragma once

#include <string>
#include <vector>

namespace cqlferry::cli {

struct OptionSyntax {
    std::string name;  ///< Without its dashes
    std::string help;
    std::vector<std::string> choices;
};

struct VerbSyntax {
    std::string name;
    std::string help;
    std::vector<OptionSyntax> options;
};

/// For "bash", "zsh" or "fish".
std::string completion_script(const std::string& shell, const std::vector<VerbSyntax>& verbs);

}  // namespace cqlferry::cli
