// The input is a file. Its last byte chooses the options, and a newline there leaves them at their defaults.
#include "features.hpp"
#include "harness/table_contents.hpp"

namespace bayeslogit::fuzzing {

void try_input(std::string_view bytes) {
  if (bytes.empty()) return;
  const unsigned flags = static_cast<unsigned char>(bytes.back()) ^ '\n';
  const MemoryFile file(bytes.substr(0, bytes.size() - 1));
  ReadOptions options;
  if ((flags & 1) != 0) options.header = (flags & 2) != 0;
  if ((flags & 3) == 2) ((flags & 64) != 0 ? options.skip_rows : options.skip) = 1;
  if ((flags & 131) == 129) options.numeric = {{"V1"}};
  if ((flags & 4) != 0) options.delimiter = (flags & 8) != 0 ? ' ' : ';';
  if ((flags & 12) == 8) options.decimal = ',';
  options.encoding = std::array{"", "", "windows-1252", "utf-16"}[flags >> 4 & 3];
  ReadOptions piecemeal = options;
  piecemeal.chunk_bytes = 1 + bytes.size() / 5;

  std::optional<testing::TableContents> whole;
  std::optional<testing::TableContents> pieces;
  const bool readable = accepts([&] { whole.emplace(std::vector{file.path()}, options); });
  expect(readable == accepts([&] { pieces.emplace(std::vector{file.path()}, piecemeal); }),
         "a refusal does not depend on where chunks end");
  if (!readable) return;
  expect(whole->names == pieces->names && whole->rows == pieces->rows && whole->lines == pieces->lines,
         "the table does not depend on where chunks end");

  ModelSpec spec{.missing = (flags & 64) != 0 ? MissingPolicy::impute : MissingPolicy::drop};
  if ((flags & 128) != 0) spec.weights = whole->names.front();
  expect_sound_features({{file.path()}, options}, spec);
}

}  // namespace bayeslogit::fuzzing
