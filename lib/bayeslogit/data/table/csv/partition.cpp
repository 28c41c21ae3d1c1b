#include "bayeslogit/data/table/csv/partition.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "bayeslogit/data/table/formats/signatures.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

namespace fs = std::filesystem;

// Where a rank's run should begin, going by bytes alone.
struct CutTarget {
  std::size_t file = 0;
  std::uint64_t offset = 0;

  bool is_inside_file() const { return offset > 0; }
};

bool is_plain_text(const std::string& path) {
  Input input(path, Input::Passes::one);
  return input.is_plain_file() && !recognise_format(input.start(), input.name());
}

// One for each rank, and then the end.
std::vector<CutTarget> cut_targets(std::span<const std::string> paths, const ReadOptions& options, std::size_t ranks) {
  if (ranks == 1) return {{}, {paths.size()}};
  std::vector<std::uint64_t> edges{0};
  for (const std::string& path : paths) edges.push_back(edges.back() + File::open(path).size());
  std::vector<CutTarget> targets{{}};
  for (std::size_t rank = 1; rank < ranks; ++rank) {
    const std::uint64_t at = edges.back() * rank / ranks;
    const std::size_t file = std::upper_bound(edges.begin(), edges.end() - 1, at) - edges.begin() - 1;
    const std::uint64_t before = at - edges[file];
    const std::uint64_t after = edges[file + 1] - at;
    // A cut inside a file costs a look through it, which a slightly more even share would not repay.
    const bool splits = std::min(before, after) > edges.back() / ranks / 10 && options.encoding.empty() &&
                        !options.has_aligned_columns() && is_plain_text(paths[file]);
    targets.push_back(splits ? CutTarget{file, before} : CutTarget{before <= after ? file : file + 1});
  }
  targets.push_back({paths.size()});
  return targets;
}

// A CR at the end is left off, since it may be half of a line end.
void read_range(const File& file, std::uint64_t begin, std::size_t size, PaddedText& text) {
  text.truncate(0);
  for (std::size_t count = 1; count > 0 && text.size() < size;) {
    text.grow(count = file.read_at(text.room(size - text.size()), begin + text.size()));
  }
  if (text.view().ends_with('\r')) text.truncate(text.size() - 1);
}

// The start of the line that holds the target: a record's start, unless that line lies inside quotes.
std::uint64_t guess_cut(const std::string& path, std::uint64_t target) {
  const std::size_t size = std::min<std::uint64_t>(target, 1 << 20);
  PaddedText text;
  read_range(File::open(path), target - size, size, text);
  return target - size + (text.view().find_last_of("\r\n") + 1);
}

struct Cut {
  std::uint64_t offset = 0;
  std::uint64_t lines = 0;  // since the cut before it, or since the start of the file
};

// Goes on from `cut` over whole records, as the reader would, to the last one that ends by `target`.
Cut walk(const File& file, Cut cut, std::uint64_t target, char delimiter) {
  PaddedText text;
  // A record that is too long ends the walk, and is reported by the rank that reads it.
  for (std::size_t window = 1 << 18; cut.offset < target && window <= 2 * most_record_bytes;) {
    const std::uint64_t left = target - cut.offset;
    read_range(file, cut.offset, std::min<std::uint64_t>(window, left), text);
    const kernels::Survey records = whole_records(text.view(), delimiter);
    cut = {cut.offset + records.end, cut.lines + records.lines};
    if (left <= window) break;
    if (records.end == 0) window *= 2;
  }
  return cut;
}

// Whether a line end is inside quotes depends on all that comes before it. So each rank walks from a guess at its own
// cut to the next rank's, and again if the rank before it arrived elsewhere. The first walk in a file starts from the
// header, so when no rank has to walk again, all cuts are true. The walks also count the lines.
std::vector<Cut> agree_on_cuts(std::span<const std::string> paths, const ReadOptions& options,
                               const ExpectedColumns& expected, std::span<const CutTarget> targets,
                               const Communicator& communicator) {
  const CutTarget& own = targets[communicator.rank()];
  const CutTarget& next = targets[communicator.rank() + 1];
  const bool follows = own.is_inside_file() && next.is_inside_file() && own.file == next.file;
  Cut start;
  char delimiter = ',';
  if (next.is_inside_file()) {
    const TableFile file(std::make_shared<Input>(paths[next.file], Input::Passes::one), options, expected);
    delimiter = file.layout().delimiter;
    start = follows ? Cut{guess_cut(paths[own.file], own.offset)} : Cut{file.body().begin, file.body().first_line};
  }
  Cut found;
  for (bool moved = true;;) {
    if (moved && next.is_inside_file()) found = walk(File::open(paths[next.file]), start, next.offset, delimiter);
    std::vector<Cut> cuts = communicator.gather(found);
    cuts.insert(cuts.begin(), Cut());
    moved = follows && cuts[communicator.rank()].offset != start.offset;
    if (moved) start = {cuts[communicator.rank()].offset};
    if (communicator.all(!moved)) return cuts;
  }
}

}  // namespace

void require_shared_files(std::span<const std::string> paths, const Communicator& communicator) {
  if (communicator.is_single()) return;
  std::vector<std::pair<std::string, std::uint64_t>> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path == "-" || fs::is_other(path, ignored)) {
      fail(Fault::usage, "{} is a pipe or a device, which ranks cannot share. Write the rows to a file first.",
           path == "-" ? "standard input" : printable(path));
    }
    files.emplace_back(path, File::open(path).size());
  }
  Packer listing;
  transfer(listing, files);
  const std::vector<std::size_t> hashes = communicator.gather(std::hash<std::string>()(listing.bytes));
  const auto other = std::ranges::find_if(hashes, [&](std::size_t hash) { return hash != hashes.front(); });
  if (other == hashes.end()) return;
  fail(Fault::data,
       "ranks 0 and {} find files of different names or sizes. Put the data where all ranks see it at the same path, "
       "and finish writing it first.",
       other - hashes.begin());
}

std::vector<Piece> partition_files(std::span<const std::string> paths, const ReadOptions& options,
                                   const ExpectedColumns& expected, const Communicator& communicator) {
  std::vector<CutTarget> targets;
  if (communicator.rank() == 0) targets = cut_targets(paths, options, communicator.size());
  targets = communicator.concatenate(std::move(targets));
  const std::vector<Cut> cuts = agree_on_cuts(paths, options, expected, targets, communicator);
  const std::size_t rank = communicator.rank();
  const CutTarget& own = targets[rank];
  const CutTarget& next = targets[rank + 1];

  std::vector<Piece> pieces;
  for (std::size_t file = own.file; file < next.file + (next.is_inside_file() ? 1 : 0); ++file)
    pieces.push_back({file});
  if (own.is_inside_file()) {
    std::uint64_t line = 0;
    for (std::size_t r = 0; r <= rank; ++r) line += targets[r].file == own.file ? cuts[r].lines : 0;
    pieces.front() = {own.file, RecordRange{cuts[rank].offset, line}, false};
  }
  if (next.is_inside_file()) {
    RecordRange range = pieces.back().range.value_or(RecordRange());
    range.end = cuts[rank + 1].offset;
    pieces.back().range = range;
  }
  return pieces;
}

}  // namespace bayeslogit
