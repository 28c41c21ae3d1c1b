// Where a table is, and how it is opened as a ColumnSource.
#pragma once

#include "bayeslogit/data/table/csv/table_file.hpp"
#include "bayeslogit/data/table/frame.hpp"

namespace bayeslogit {

// A path, of which "-" is standard input, or a frame that outlives this.
class InputTable {
 public:
  InputTable(std::string path) : path_(std::move(path)) {}
  InputTable(const Frame& frame) : path_("-"), frame_(&frame) {}

  const std::string& path() const { return path_; }  // "-" for a frame
  const Frame* frame() const { return frame_; }      // null for a path
  const std::string& name() const { return frame_ ? frame_->name : path_; }

 private:
  std::string path_;
  const Frame* frame_ = nullptr;
};

std::vector<InputTable> input_tables(std::span<const std::string> paths);
std::vector<std::string> paths_of(std::span<const InputTable> tables);

// Opens a table by what its first bytes show it to be. With several passes it can do so again, even for a pipe.
class TableOpener {
 public:
  // Fails if the file cannot be opened.
  TableOpener(InputTable table, Input::Passes passes);

  const std::string& name() const { return name_; }
  // This ends the use of an earlier source.
  std::unique_ptr<ColumnSource> open(ReadOptions options, ExpectedColumns expected = {});

 private:
  InputTable table_;
  Input::Passes passes_;
  std::string name_;
  std::shared_ptr<Input> kept_;  // null if the path can be opened anew, since a process can hold few files open
  std::optional<std::vector<std::string>> notes_on_text_;  // set once `kept_` is the text that the file was turned into
};

}  // namespace bayeslogit
