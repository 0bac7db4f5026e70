#include "model/elements.h"

#include "model/encoding.h"

namespace cqlferry {

std::vector<Element> elements_of(const Type& type, Cell value) {
    if (value.length <= 0) return {};
    const std::vector<Cell> items = items_of(type, value.bytes());
    const size_t step = type.kind == Kind::map ? 2 : 1;
    std::vector<Element> elements;
    elements.reserve(items.size() / step);
    for (size_t i = 0; i < items.size(); i += step) {
        if (!items[i].has_value()) continue;
        elements.push_back({static_cast<uint32_t>(i / step), items[i], step == 2 ? items[i + 1] : Cell::absent()});
    }
    return elements;
}

std::string value_of(const Type& type, std::span<const Element> elements) {
    ByteWriter out;
    if (type.is_collection()) out.number(static_cast<int32_t>(elements.size()));
    uint32_t field = 0;
    for (const Element& element : elements) {
        if (type.kind == Kind::user) {
            while (field++ < element.index) out.cell(Cell::null());
        }
        out.cell(element.first);
        if (type.kind == Kind::map) out.cell(element.second);
    }
    return std::string(out.bytes());
}

}  // namespace cqlferry
