#include "bayeslogit/support/base/name_index.hpp"

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

NameIndex::NameIndex(std::span<const std::string> names) : names_(names) {
  for (std::size_t i = 0; i < names.size(); ++i) exact_.emplace(names[i], i);
}

std::optional<std::size_t> NameIndex::find(std::string_view name) {
  const std::string wanted = nfc(name);
  if (const auto same = exact_.find(wanted); same != exact_.end()) return same->second;
  if (folded_.empty()) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const auto [entry, is_new] = folded_.emplace(case_folded(names_[i]), i);
      if (!is_new) entry->second.reset();
    }
  }
  const auto similar = folded_.find(case_folded(wanted));
  return similar == folded_.end() ? std::nullopt : similar->second;
}

}  // namespace bayeslogit
