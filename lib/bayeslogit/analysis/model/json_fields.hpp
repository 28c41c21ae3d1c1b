// Writes a struct as JSON, or reads it back, from one list of its fields:
//
//   void list_fields(JsonFields field, Term& x) { field("name", x.name).if_set("within", x.within); }
//
// Reading throws a std::exception if a field is missing, of the wrong type or out of range.
#pragma once

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "bayeslogit/analysis/model/model_json.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

inline void require_in_file(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(fault);
}

inline void require_below(double number, double end) {
  require_in_file(number >= 0 && number < end && number == std::floor(number), "a count or a position is out of range");
}

[[noreturn]] inline void reject_name(std::string_view what, const std::string& name) {
  throw UnknownName(fmt::format("the {} {}", what, quote(name)));
}

template <class T>
T& made_present(std::optional<T>& x) {
  return x ? *x : x.emplace();
}

// One place in a document that is being read or written.
struct JsonFields {
  const nlohmann::json* in = nullptr;
  nlohmann::json* out = nullptr;
  // These hold for all that lies below the place.
  bool may_be_infinite = false;   // JSON has null for that
  bool may_be_any_bytes = false;  // a path need not be UTF-8, which JSON must be

  bool is_reading() const { return in != nullptr; }
  bool has(const char* key, bool is_written) const { return in ? in->contains(key) : is_written; }

  template <class Key>
  JsonFields at(const Key& key) const {
    return {in ? &in->at(key) : nullptr, in ? nullptr : &(*out)[key], may_be_infinite, may_be_any_bytes};
  }

  template <class T>
  const JsonFields& operator()(const char* key, T& x) const {
    at(key).value(x);
    return *this;
  }

  // The key is left out while the field is empty, false or 0.
  template <class T>
  const JsonFields& if_set(const char* key, T& x) const {
    if constexpr (requires { x.has_value(); }) {
      return has(key, x.has_value()) ? (*this)(key, made_present(x)) : *this;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return has(key, x != T()) ? (*this)(key, x) : *this;
    } else {
      return has(key, !x.empty()) ? (*this)(key, x) : *this;
    }
  }

  // The file holds write(x), from which `read` makes x again.
  template <class T>
  void convert(T& x, const auto& write, const auto& read) const {
    if (in) {
      x = std::invoke(read, *in);
    } else {
      *out = std::invoke(write, x);
    }
  }

  template <class Enum>
  void name(Enum& x, std::span<const std::string_view> names, std::string_view what) const {
    const auto read = [&](const std::string& text) {
      const auto found = std::ranges::find(names, text);
      if (found == names.end()) reject_name(what, text);
      return static_cast<Enum>(found - names.begin());
    };
    convert(
        x, [&](Enum own) { return names[static_cast<std::size_t>(own)]; }, read);
  }

  // Calls list(place, item, index) for each item of an array.
  template <class T>
  void each(std::vector<T>& items, const auto& list) const {
    if (in) items.resize(in->get_ref<const nlohmann::json::array_t&>().size());
    if (out) *out = nlohmann::json::array();
    for (std::size_t i = 0; i < items.size(); ++i) list(at(i), items[i], i);
  }

  template <class T>
  void value(std::vector<T>& items) const {
    each(items, [](JsonFields place, T& item, std::size_t) { place.value(item); });
  }

  template <class T>
  void value(std::optional<T>& x) const {
    if (in ? !in->is_null() : x.has_value()) value(made_present(x));
  }

  void value(double& x) const {
    if (out && std::isfinite(x)) *out = x;
    if (in) x = may_be_infinite && in->is_null() ? HUGE_VAL : in->get<double>();
  }

  template <class T>
  void value(T& x) const {
    if constexpr (requires { list_fields(*this, x); }) {
      list_fields(*this, x);
    } else if (out) {
      *out = x;
      if constexpr (std::is_same_v<T, std::string>) {
        if (may_be_any_bytes && first_invalid_byte(x) != std::string::npos) *out = printable(x);
      }
    } else {
      // The JSON library would cast −1 or 1e300 without a word.
      if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
        require_below(in->get<double>(), sizeof(T) < 8 ? 0x1p31 : 0x1p53);
      in->get_to(x);
    }
  }
};

// The parts that have files of their own. Each needs those before it.
void list_encoding(JsonFields field, Encoding& x);
void list_groups(JsonFields field, Model& model);
void list_study(JsonFields field, Model& model);

void list_expression(JsonFields field, Expression& x, decltype(&parse_condition) parse = parse_expression);

}  // namespace bayeslogit
