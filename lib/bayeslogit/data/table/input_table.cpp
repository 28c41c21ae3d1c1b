#include "bayeslogit/data/table/input_table.hpp"

#include <algorithm>

#include "bayeslogit/data/table/formats/signatures.hpp"

namespace bayeslogit {

std::vector<InputTable> input_tables(std::span<const std::string> paths) { return {paths.begin(), paths.end()}; }

std::vector<std::string> paths_of(std::span<const InputTable> tables) {
  std::vector<std::string> paths(tables.size());
  std::ranges::transform(tables, paths.begin(), &InputTable::path);
  return paths;
}

TableOpener::TableOpener(InputTable table, Input::Passes passes)
    : table_(std::move(table)), passes_(passes), name_(table_.name()) {
  if (table_.frame()) return;
  kept_ = std::make_shared<Input>(table_.path(), passes);
  name_ = kept_->name();
  if (passes == Input::Passes::several && !kept_->is_pipe() && table_.path() != "-") kept_.reset();
}

std::unique_ptr<ColumnSource> TableOpener::open(ReadOptions options, ExpectedColumns expected) {
  if (table_.frame()) return open_frame(*table_.frame(), options);
  std::shared_ptr<Input> input = kept_ ? kept_ : std::make_shared<Input>(table_.path(), passes_);
  if (const BinaryFormat* const format = notes_on_text_ ? nullptr : recognise_format(input->start(), name_)) {
    if (!input->is_plain_file()) input = kept_ = std::make_shared<Input>(input->unpacked_copy(), name_);
    if (format->open) return format->open(input, options, *format);
    std::vector<std::string> notes;
    input = kept_ = format->as_text(*input, options, notes);
    notes_on_text_ = std::move(notes);
  }
  if (notes_on_text_) {
    options.delimiter = ',';
    options.decimal = options.decimal.value_or('.');
    options.encoding.clear();
  }
  expected.streaming = passes_ == Input::Passes::one && input->is_pipe();
  auto file = std::make_unique<TableFile>(std::move(input), options, expected);
  if (notes_on_text_) file->add_notes(*notes_on_text_);
  return file;
}

}  // namespace bayeslogit
