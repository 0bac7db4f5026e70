#include "connectors/cql/lifetimes.h"

#include <ranges>
#include <set>

namespace cqlferry::cql {

std::vector<Element> unreadable_elements(const Type& type, Cell value) {
    if (type.is_multi_cell() || !value.has_value()) return elements_of(type, value);
    return {{.first = value}};
}

std::string Lifetimes::key_of(std::span<const Cell> row, bool for_statics) const {
    return Key(row.first(for_statics ? scan_.partition_key_size() : scan_.key_size())).bytes();
}

std::span<const Lifetimes::Fate> Lifetimes::fates(std::span<const Cell> row, const ScanColumn* column) {
    auto& questions = questions_[key_of(row, column && column->column->role == Role::static_value)];
    const auto asked = std::ranges::find(questions, column, &Question::column);
    if (asked != questions.end()) return asked->fates;
    const Cell value = column ? row[column->value] : Cell();
    const size_t count = column ? unreadable_elements(column->column->type, value).size() : 1;
    return questions.emplace_back(column, value, std::vector<Fate>(count), std::vector<bool>(count)).fates;
}

bool Lifetimes::any_fate(const auto& test) const {
    return std::ranges::any_of(questions_ | std::views::values | std::views::join,
                               [&](const Question& question) { return std::ranges::any_of(question.fates, test); });
}

bool Lifetimes::has_unknowns() const {
    return any_fate([](Fate fate) { return fate == Fate::unknown; });
}

bool Lifetimes::all_permanent() const {
    return !any_fate([](Fate fate) { return fate != Fate::permanent; });
}

void Lifetimes::observe(std::span<const Cell> row) {
    for (const bool for_statics : {false, true}) {
        if (for_statics && scan_.statics().empty()) continue;
        const auto found = questions_.find(key_of(row, for_statics));
        if (found == questions_.end()) continue;
        for (Question& question : found->second)
            observe(question, question.column ? row[question.column->value] : Cell());
    }
}

void Lifetimes::observe(Question& question, Cell value) {
    if (value == question.value) {
        question.seen.assign(question.seen.size(), true);
        return;
    }
    const Type& type = question.column->column->type;
    const auto identity = [&](const Element& element) {
        // Not by a value that an update can replace: the cell would seem to be gone.
        return std::pair(type.kind == Kind::user ? element.index : 0,
                         type.is_collection() && !type.frozen ? element.first.bytes() : "");
    };
    // A list may hold a value more than once.
    auto present =
        unreadable_elements(type, value) | std::views::transform(identity) | std::ranges::to<std::multiset>();
    const std::vector<Element> asked = unreadable_elements(type, question.value);
    for (size_t i = 0; i < asked.size(); ++i) {
        if (present.extract(identity(asked[i]))) question.seen[i] = true;
    }
}

void Lifetimes::conclude(Fate if_seen, Fate if_not_seen) {
    for (Question& question : questions_ | std::views::values | std::views::join) {
        for (size_t i = 0; i < question.fates.size(); ++i) {
            if (question.fates[i] == Fate::unknown) question.fates[i] = question.seen[i] ? if_seen : if_not_seen;
            question.seen[i] = false;
        }
    }
}

}  // namespace cqlferry::cql
