#pragma once

#include <string>
#include <string_view>

namespace bayeslogit {

// Fails, saying how to export it, if a file starts as a workbook, Parquet or another binary table does.
void refuse_foreign_format(std::string_view start, const std::string& file);

}  // namespace bayeslogit
