#include "cli/completion.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace cqlferry::cli {
namespace {

std::string bash_script(const std::vector<VerbSyntax>& verbs) {
    std::string cases;
    for (const VerbSyntax& verb : verbs) {
        for (const OptionSyntax& option : verb.options) {
            if (option.choices.empty()) continue;
            cases +=
                fmt::format("        {}:--{}:*) words='{}' ;;\n", verb.name, option.name, join(option.choices, " "));
        }
        cases += fmt::format("        {}:*:-*) words='{}' ;;\n", verb.name,
                             join(verb.options, " ", [](const OptionSyntax& option) { return "--" + option.name; }));
    }
    return fmt::format(R"sh(_cqlferry() {{
    local words='' word=${{COMP_WORDS[COMP_CWORD]}}
    case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$word in
{}        completion:*) words='bash zsh fish' ;;
    esac
    [ "$COMP_CWORD" -gt 1 ] || words='{}'
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _cqlferry cqlferry
)sh",
                       cases, join(verbs, " ", &VerbSyntax::name));
}

std::string fish_script(const std::vector<VerbSyntax>& verbs) {
    std::string script;
    for (const VerbSyntax& verb : verbs) {
        script +=
            fmt::format("complete -c cqlferry -n __fish_use_subcommand -f -a {} -d \"{}\"\n", verb.name, verb.help);
        for (const OptionSyntax& option : verb.options) {
            script += fmt::format("complete -c cqlferry -n '__fish_seen_subcommand_from {}' -l {} -d \"{}\"", verb.name,
                                  option.name, option.help);
            script += option.choices.empty() ? "\n" : fmt::format(" -x -a '{}'\n", join(option.choices, " "));
        }
    }
    return script;
}

}  // namespace

std::string completion_script(const std::string& shell, const std::vector<VerbSyntax>& verbs) {
    if (shell == "fish") return fish_script(verbs);
    return (shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") + bash_script(verbs);
}

}  // namespace cqlferry::cli
