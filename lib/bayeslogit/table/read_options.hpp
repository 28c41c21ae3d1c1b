#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bayeslogit {

inline constexpr std::size_t most_record_bytes = std::size_t{16} << 20;
inline constexpr std::size_t most_columns = 100'000;
inline constexpr std::string_view delimiters = "\t;|, :";
inline constexpr std::string_view guessed_delimiters = delimiters.substr(0, 4);

inline std::vector<std::string> usual_missing_tokens() { return {"NA", "N/A", "NaN", "null", "?"}; }

// What is left empty is told from the file.
struct ReadOptions {
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::optional<bool> header;
  std::size_t skip = 0;
  std::string encoding;
  std::vector<std::string> missing_tokens = usual_missing_tokens();
  std::size_t chunk_bytes = 0;  // 0: suited to the length of the records
};

}  // namespace bayeslogit
