// Sharing files among ranks. Laid end to end, they are cut into runs of about equal bytes, one for each rank.
// A cut falls between two files or, in a file of plain UTF-8, between two records.
#pragma once

#include "bayeslogit/data/table/csv/table_file.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit {

struct Piece {
  std::size_t file = 0;
  std::optional<RecordRange> range;  // empty: the whole file
  bool is_first = true;              // of its file
};

// Fails unless every rank finds the same files, which pipes cannot be. Call it before opening them.
void require_shared_files(std::span<const std::string> paths, const Communicator& communicator);

// This rank's run, which may be empty.
std::vector<Piece> partition_files(std::span<const std::string> paths, const ReadOptions& options,
                                   const ExpectedColumns& expected, const Communicator& communicator);

}  // namespace bayeslogit
