#include "engine/checkpoint.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace cqlferry {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, place, share)
// NOLINTBEGIN(misc-use-internal-linkage): the library finds them beside the type.
void to_json(nlohmann::json& json, const Counts& counts) {
    json = {{"written", counts.written}, {"rejected", counts.rejected}, {"skipped", counts.skipped}};
    for (const auto& [name, field] : Findings::fields()) {
        if (counts.found.*field > 0) json[name] = counts.found.*field;
    }
}

void from_json(const nlohmann::json& json, Counts& counts) {
    counts = {json.at("written"), json.at("rejected"), json.at("skipped")};
    for (const auto& [name, field] : Findings::fields()) counts.found.*field = json.value(name, uint64_t{0});
}
// NOLINTEND(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableProgress, name, source_identity, target_mark, remaining, counts, rejects_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, definition, finished, acknowledged, synced, witnesses)

namespace {

constexpr int format_version = 1;
constexpr auto file_name = "checkpoint.json";

std::filesystem::path created(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) refuse("cannot create {}: {}; choose another place with --state", folder.string(), error.message());
    return folder;
}

}  // namespace

JobFolder::JobFolder(const std::filesystem::path& state, const std::string& job)
    : path_(created(state / job)), lock_(path_ / "lock") {
    if (!lock_.try_lock()) refuse("job {} is already running: another process has locked {}", job, path_.string());
}

Books JobFolder::copy_books() const { return {path_ / file_name, "rejects"}; }

std::optional<Checkpoint> Books::load() const {
    const std::filesystem::path& file = checkpoint;
    if (!std::filesystem::exists(file)) return std::nullopt;
    try {
        const auto json = nlohmann::json::parse(read_file(file));
        if (json.at("version") > format_version) refuse("{} was written by a later release of cqlferry", file.string());
        return json.get<Checkpoint>();
    } catch (const nlohmann::json::exception& error) {
        refuse("{} is damaged ({}); --restart starts over", file.string(), error.what());
    }
}

std::vector<std::string> JobFolder::unfinished_like(const std::string& definition) const {
    std::vector<std::string> names;
    for (const std::filesystem::path& folder : std::filesystem::directory_iterator(path_.parent_path())) {
        const auto json = nlohmann::json::parse(std::ifstream(folder / file_name), nullptr, false);
        if (folder != path_ && json.is_object() && json.value("definition", "") == definition &&
            !json.value("finished", true)) {
            names.push_back(folder.filename());
        }
    }
    return names;
}

void Books::save(const Checkpoint& latest) const {
    nlohmann::json json = latest;
    json["version"] = format_version;
    replace_file(checkpoint, json.dump());
}

}  // namespace cqlferry
