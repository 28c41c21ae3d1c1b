// The input is the XML of a sheet's rows. After a NUL it may go on to replace the styles, the strings or the list of
// sheets. It is zipped here, since a checksum would turn away every changed archive.
#include "harness.hpp"
#include "harness/table_contents.hpp"
#include "harness/workbooks.hpp"

namespace bayeslogit::fuzzing {

void try_input(std::string_view bytes) {
  const std::size_t end = bytes.find('\0');
  testing::ZipParts parts = testing::workbook_parts({std::string(bytes.substr(0, end))}, bytes.size() % 2 == 1);
  if (end != std::string_view::npos)
    parts[std::array{"xl/styles.xml", "xl/sharedStrings.xml", "xl/workbook.xml"}[end % 3]] = bytes.substr(end + 1);
  const MemoryFile file(testing::zipped(parts));
  accepts([&] { testing::TableContents({file.path()}); });
}

}  // namespace bayeslogit::fuzzing
