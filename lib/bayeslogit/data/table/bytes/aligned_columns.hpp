#pragma once

#include "bayeslogit/data/table/bytes/source.hpp"

namespace bayeslogit {

// Turns columns that are aligned with spaces and tabs into cells with one space between them. Quoted cells and line
// ends stay as they are.
std::unique_ptr<ByteSource> squeeze_blanks(std::unique_ptr<ByteSource> source);

}  // namespace bayeslogit
