// Values as bytes, for other processes of the same program. A struct that owns memory lists its members:
//
//   auto parts() { return std::tie(count, name); }
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace bayeslogit {

struct Packer {
  std::string bytes;
  void operator()(const void* data, std::size_t size) { bytes.append(static_cast<const char*>(data), size); }
};

struct Unpacker {
  std::string_view bytes;
  void operator()(void* data, std::size_t size) { bytes.remove_prefix(bytes.copy(static_cast<char*>(data), size)); }
};

// Writes `value` to a Packer, or overwrites it from an Unpacker.
template <class Wire, class T>
void transfer(Wire& wire, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    wire(&value, sizeof value);
  } else if constexpr (requires { value.parts(); }) {
    std::apply([&](auto&... part) { (transfer(wire, part), ...); }, value.parts());
  } else if constexpr (requires { value.second; }) {
    transfer(wire, value.first);
    transfer(wire, value.second);
  } else if constexpr (requires { value.cols(); }) {
    std::pair shape{value.rows(), value.cols()};
    transfer(wire, shape);
    value.resize(shape.first, shape.second);
    wire(value.data(), value.size() * sizeof *value.data());
  } else if constexpr (requires { typename T::mapped_type; }) {
    std::vector<std::pair<typename T::key_type, typename T::mapped_type>> items(value.begin(), value.end());
    transfer(wire, items);
    value = T(items.begin(), items.end());
  } else {
    std::size_t size = value.size();
    transfer(wire, size);
    value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      wire(value.data(), size * sizeof *value.data());
    } else {
      for (auto& item : value) transfer(wire, item);
    }
  }
}

}  // namespace bayeslogit
