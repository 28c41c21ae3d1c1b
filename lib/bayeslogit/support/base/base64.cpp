#include "bayeslogit/support/base/base64.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>

#include "bayeslogit/support/base/memory.hpp"

namespace bayeslogit {
namespace {

// Boost's public iterators take five times as long to decode, which a model of many levels would notice.
constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr std::array<std::int32_t, 256> sextets = [] {
  std::array<std::int32_t, 256> table{};
  table.fill(-1);
  for (std::int32_t value = 0; value < 64; ++value) table[alphabet[value]] = value;
  return table;
}();

void encode_group(const std::byte* bytes, char* letters) {
  const auto bits = std::to_integer<unsigned>(bytes[0]) << 16 | std::to_integer<unsigned>(bytes[1]) << 8 |
                    std::to_integer<unsigned>(bytes[2]);
  for (int i = 0; i < 4; ++i) letters[i] = alphabet[bits >> (18 - 6 * i) & 63];
}

void decode_group(const char* letters, std::byte* bytes) {
  std::int32_t bits = 0;
  for (int i = 0; i < 4; ++i) bits = bits << 6 | sextets[static_cast<unsigned char>(letters[i])];
  if (bits < 0) throw std::invalid_argument("an array is not base64");
  for (int i = 0; i < 3; ++i) bytes[i] = static_cast<std::byte>(bits >> (16 - 8 * i));
}

}  // namespace

std::string to_base64(std::span<const std::byte> bytes) {
  std::string text;
  text.reserve(base64_size(bytes.size()));
  prefer_huge_pages(text.data(), text.capacity());
  text.resize(base64_size(bytes.size()));
  char* letters = text.data();
  for (; bytes.size() >= 3; bytes = bytes.subspan(3), letters += 4) encode_group(bytes.data(), letters);
  if (bytes.empty()) return text;
  std::array<std::byte, 3> last{};
  std::ranges::copy(bytes, last.begin());
  encode_group(last.data(), letters);
  std::fill(letters + bytes.size() + 1, letters + 4, '=');
  return text;
}

std::size_t from_base64(std::string_view text, std::byte* out) {
  if (text.empty()) return 0;
  if (text.size() % 4 != 0) throw std::invalid_argument("an array is not base64");
  const std::size_t groups = text.size() / 4;
  for (std::size_t g = 0; g + 1 < groups; ++g) decode_group(&text[4 * g], out + 3 * g);
  const std::size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  const std::string last = std::string(text.substr(text.size() - 4, 4 - padding)) + std::string(padding, 'A');
  decode_group(last.data(), out + 3 * (groups - 1));
  return 3 * groups - padding;
}

}  // namespace bayeslogit
