#include "bayeslogit/predict/scorer.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/hash.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/design/levels.hpp"

namespace bayeslogit {

std::vector<std::string> model_inputs(const Model& model) {
  std::vector<std::string> inputs(model.encoding.columns.size());
  std::ranges::transform(model.encoding.columns, inputs.begin(), &InputColumn::name);
  if (model.response.offset) inputs.push_back(*model.response.offset);
  return inputs;
}

ScoringModel::ScoringModel(const Model& trained, const Context& context)
    : model(trained),
      new_levels(model.encoding, model.prior, model.inclusion),
      encoder(new_levels.wider()),
      predictor(model.posterior, *model.response.likelihood, Layout(model.encoding).shape, context,
                encoder.layout().shape.coded_size > 0 ? &new_levels.extension() : nullptr),
      inputs(model_inputs(model)) {
  for (const InputColumn& column : model.encoding.columns) {
    block_layout.add(column.is_categorical() ? ColumnType::text : ColumnType::number);
    auto& names = level_named.emplace_back();
    for (const std::string& level : column.levels) names.emplace(level, names.size());
  }
  if (model.response.offset) block_layout.add(ColumnType::number);
}

double ScoringModel::add_unseen(const TableBlock& block, std::span<const Binding> bindings, std::size_t row,
                                double& offset) const {
  const NewLevels::Noise noise = new_levels.noise(block, bindings, row);
  offset += model.prior.is_flat() ? NAN : noise.mean;
  return noise.variance;
}

Scorer::Scorer(const ScoringModel& shared, const File& file, Predictive method, double level)
    : shared_(shared), file_(file), method_(method), level_(level), levels_(shared.level_named.size()) {
  for (std::size_t i = 0; i < levels_.size(); ++i) bindings_.push_back({i, false, {0}});
}

void Scorer::score(const Cells& cells, std::size_t first_row, std::size_t rows) {
  storage_.resize(std::max(storage_.size(), shared_.block_layout.doubles(padded(rows))));
  block_ = {&shared_.block_layout, storage_.data(), rows, padded(rows)};
  remarks_.clear();
  format_note_.reset();
  for (std::size_t input = 0; input < shared_.inputs.size(); ++input) {
    if (shared_.is_categorical(input)) {
      read_levels(cells, first_row, input);
    } else {
      read_numbers(cells, first_row, input);
    }
  }
  std::ranges::stable_sort(remarks_, {}, &RowRemark::row);
  predict();
}

void Scorer::score(const Table& table, std::size_t block) {
  block_ = table.load(block, storage_);
  remarks_.clear();
  for (std::size_t input = 0; input < shared_.inputs.size(); ++input) {
    if (shared_.is_categorical(input)) {
      bind_levels(table.columns[input], input);
    } else {
      const bool has_missing =
          std::ranges::any_of(std::span(block_.numbers(input), block_.rows), [](double x) { return std::isnan(x); });
      remark_on_numbers(input, has_missing, [&](std::size_t n) { return table.place_of(block, n); });
    }
  }
  std::ranges::stable_sort(remarks_, {}, &RowRemark::row);
  predict();
}

void Scorer::read_numbers(const Cells& cells, std::size_t first_row, std::size_t input) {
  double* values = block_.numbers(input);
  Profile profile;
  file_.numbers.read(cells, {file_.positions[input], first_row, block_.rows}, file_.name, profile, values);
  require_numbers(profile, shared_.inputs[input], "");
  if (!file_.mark_is_certain) require_unambiguous(profile, shared_.inputs[input]);

  if (profile.formatted() && !format_note_)
    format_note_ = note_on_format(profile.formatted(), shared_.inputs[input], file_.numbers.mark());
  remark_on_numbers(input, !profile.missing_counts.empty(),
                    [&](std::size_t n) { return place(file_.name, cells.line(first_row + n)); });
}

void Scorer::remark_on_numbers(std::size_t input, bool has_missing, const PlaceOf& place_of) {
  const Encoding& encoding = shared_.model.encoding;
  const double* values = block_.numbers(input);
  const bool is_offset = input == encoding.columns.size();
  for (std::size_t n = 0; has_missing && n < block_.rows; ++n) {
    if (std::isnan(values[n]))
      remarks_.push_back({n, encoding.imputes && !is_offset ? Remark::imputed : Remark::missing, input});
  }
  if (is_offset) return;
  bindings_[input].has_missing = has_missing;
  const ColumnStats& trained = encoding.columns[input].spread;
  const auto all = Eigen::ArrayXd::Map(values, static_cast<Index>(block_.rows));
  if (!has_missing && all.minCoeff() >= trained.least && all.maxCoeff() <= trained.greatest) return;
  for (std::size_t n = 0; n < block_.rows; ++n) {
    if (!(values[n] < trained.least || values[n] > trained.greatest)) continue;
    remarks_.push_back({n, Remark::out_of_range, input});
    if (values[n] <= 0) require_domains(input, n, place_of);
  }
}

void Scorer::require_domains(std::size_t input, std::size_t n, const PlaceOf& place_of) const {
  const Encoding& encoding = shared_.model.encoding;
  const double x = block_.numbers(input)[n];
  for (std::size_t v = 0; v < encoding.variables.size(); ++v) {
    const Variable& variable = encoding.variables[v];
    if (variable.column != input ||
        !(variable.transform == Transform::log || (variable.transform == Transform::sqrt && x < 0)))
      continue;
    fail(Fault::data, "{}, column {}: {} is undefined at {}. Correct the cell, or leave it empty.", place_of(n),
         quote(shared_.inputs[input]), printable(encoding.variable_name(v)), x);
  }
}

std::int32_t Scorer::level_of(std::size_t input, const std::string& text, bool is_missing) const {
  const auto& names = shared_.level_named[input];
  const InputColumn& column = shared_.model.encoding.columns[input];
  const auto found = names.find(is_missing ? missing_level : level_name(column, text, file_.numbers.mark()));
  return found != names.end() ? found->second : static_cast<std::int32_t>(names.size());
}

void Scorer::read_levels(const Cells& cells, std::size_t first_row, std::size_t input) {
  Levels& levels = levels_[input];
  Binding& binding = bindings_[input];
  if (levels.dictionary.is_bloated()) {
    levels = {};
    binding.level_of_code.resize(1);
  }
  std::int32_t* codes = block_.codes(input);
  levels.dictionary.encode(cells, file_.positions[input], first_row, block_.rows, codes);
  for (const Dictionary::Entry& entry : std::span(levels.dictionary.entries()).subspan(levels.is_missing.size())) {
    const bool is_missing = file_.numbers.missing().match(entry.level);
    levels.is_missing.push_back(is_missing ? 1 : 0);
    binding.level_of_code.push_back(level_of(input, entry.level, is_missing));
  }
  for (std::size_t n = 0; n < block_.rows; ++n)
    remark_on_level(input, n, levels.is_missing[codes[n]] != 0, levels.dictionary.entries()[codes[n]].level);
}

void Scorer::bind_levels(const TableColumn& column, std::size_t input) {
  std::vector<std::int32_t>& level_of_code = bindings_[input].level_of_code;
  level_of_code.front() = level_of(input, "", true);
  for (const std::string& level : std::span(column.levels).subspan(level_of_code.size() - 1))
    level_of_code.push_back(level_of(input, level, false));
  const std::int32_t* codes = block_.codes(input);
  for (std::size_t n = 0; n < block_.rows; ++n) {
    const bool is_missing = codes[n] == missing_code;
    remark_on_level(input, n, is_missing, is_missing ? missing_level : column.levels[codes[n]]);
  }
}

inline void Scorer::remark_on_level(std::size_t input, std::size_t n, bool is_missing, std::string_view text) {
  const bool imputes = shared_.model.encoding.imputes;
  if (is_missing) remarks_.push_back({n, imputes ? Remark::imputed : Remark::missing, input});
  if (bindings_[input].level(block_.codes(input)[n]) == std::ssize(shared_.level_named[input]) &&
      (imputes || !is_missing))
    remarks_.push_back({n, Remark::new_level, input, text});
}

void Scorer::predict() {
  shared_.encoder.encode(block_, bindings_, scratch_);
  RowValues offset{};
  RowValues noise{};
  if (shared_.model.response.offset) std::copy_n(block_.numbers(bindings_.size()), block_.rows, offset.begin());
  std::size_t last_new = block_rows;
  for (const RowRemark& remark : remarks_) {
    if (remark.kind == Remark::missing) offset[remark.row] = NAN;
    if (remark.kind != Remark::new_level || std::exchange(last_new, remark.row) == remark.row) continue;
    noise[remark.row] = shared_.add_unseen(block_, bindings_, remark.row, offset[remark.row]);
  }
  scratch_.block.offset = offset.data();
  shared_.predictor.predict(scratch_.block, noise.data(), method_, level_, predictions_);
  if (shared_.draws) draw();
}

void Scorer::draw() {
  shared_.draws->log_odds(scratch_.block, drawn_);
  std::vector<std::uint64_t> level_keys(bindings_.size());
  bool has_unseen = false;
  for (auto remark = remarks_.begin(); remark != remarks_.end(); ++remark) {
    if (remark->kind == Remark::new_level) {
      const std::string text(remark->level);
      const bool is_missing = file_.numbers.missing().match(text);
      level_keys[remark->input] = hash_name(
          0, is_missing ? missing_level
                        : level_name(shared_.model.encoding.columns[remark->input], text, file_.numbers.mark()));
      has_unseen = true;
    }
    const bool ends_row = remark + 1 == remarks_.end() || (remark + 1)->row != remark->row;
    if (!ends_row || !std::exchange(has_unseen, false)) continue;
    for (const auto [key, sd] : shared_.new_levels.noise_sources(block_, bindings_, remark->row, level_keys)) {
      shared_.draws->add_noise(key, sd, drawn_.col(static_cast<Index>(remark->row)));
    }
  }
  RowValues a{};
  RowValues complement;
  for (auto draw : drawn_.rowwise()) {
    Vector::Map(a.data(), draw.size()) = draw;
    shared_.model.response.likelihood->probabilities(a.data(), block_.rows, a.data(), complement.data());
    draw = Vector::Map(a.data(), draw.size());
  }
}

}  // namespace bayeslogit
