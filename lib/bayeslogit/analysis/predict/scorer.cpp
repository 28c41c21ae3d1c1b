#include "bayeslogit/analysis/predict/scorer.hpp"

#include <algorithm>
#include <utility>

#include "bayeslogit/data/design/checks/requirements.hpp"
#include "bayeslogit/data/design/derived.hpp"
#include "bayeslogit/data/design/levels.hpp"
#include "bayeslogit/data/design/studies/row_imputer.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

Scorer::Scorer(const ScoringJob& job, const File& file)
    : job_(job),
      shared_(job.shared),
      file_(file),
      levels_(shared_.level_index.size()),
      scorer_(shared_, job.predictive, job.level) {
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const InputColumn& column = shared_.model.encoding.columns[i];
    bindings_.push_back({i, false, {column.is_categorical() ? level_of(i, "", true) : 0}});
    if (!column.derivation || !column.is_categorical()) continue;
    for (const std::string& label : bin_labels(column.derivation->cuts))
      bindings_[i].level_of_code.push_back(level_of(i, label, false));
  }
}

template <class Check>
void Scorer::vet(std::size_t row, std::size_t input, const Check& check) {
  try {
    check();
  } catch (const Failure& failure) {
    if (!notes_bad_rows()) throw;
    remarks_.push_back({row, Remark::unreadable, input, {}, std::make_shared<Message>(failure.message())});
  }
}

std::span<const RowRemark> Scorer::remarks_on(std::size_t row) const {
  const auto first = std::ranges::lower_bound(remarks_, row, {}, &RowRemark::row);
  return {first, std::ranges::upper_bound(first, remarks_.end(), row, {}, &RowRemark::row)};
}

void Scorer::score(const Cells& cells, std::size_t first_row, std::size_t rows) {
  cells_ = &cells;
  first_row_ = first_row;
  storage_.resize(std::max(storage_.size(), shared_.block_layout.doubles(padded(rows))));
  block_ = {&shared_.block_layout, storage_.data(), rows, padded(rows)};
  remarks_.clear();
  format_note_.reset();
  if (is_at_totals_) remarks_.push_back({0, Remark::totals, RowRemark::whole_row});
  for (const auto& [row, fault] : cells.bad_rows()) {
    if (row >= first_row && row < first_row + rows)
      remarks_.push_back(
          {row - first_row, Remark::unreadable, RowRemark::whole_row, {}, std::make_shared<Message>(fault)});
  }
  for (std::size_t input = 0, read = 0; input < shared_.inputs.size(); ++input) {
    if (!shared_.is_read(input)) continue;
    if (shared_.is_categorical(input)) {
      read_levels(input, read);
    } else {
      read_numbers(input, read);
    }
    ++read;
  }
  for (std::size_t input = 0; input < bindings_.size(); ++input) {
    if (shared_.is_derived(input)) derive_column(input);
  }
  scorer_.begin(block_, bindings_);
  remark_on_new_groups();
  order_remarks();
  vet_remarks();
  predict();
  remark_on_overflow();
}

void Scorer::pass_over_totals(const Cells& cells, std::size_t row) {
  is_at_totals_ = true;
  score(cells, row, 1);
  is_at_totals_ = false;
}

void Scorer::score(std::span<const InputCell> row) {
  std::vector<ColumnView> columns(row.empty() ? 0 : std::ranges::max(file_.positions) + 1);
  for (std::size_t read = 0; read < row.size(); ++read)
    columns[file_.positions[read]] =
        row[read].text ? ColumnView{.texts = {row[read].text, 1}} : ColumnView{&row[read].number};
  Cells cells;
  cells.view(file_.origin, columns, 0, 1, SIZE_MAX);  // single rows are taken to go on for ever
  score(cells, 0, 1);
}

bool Scorer::fills_gaps_of(std::size_t input) const {
  const Model& model = shared_.model;
  return model.response.study.makes_imputations && is_imputable(model.encoding, input, model.response.offset);
}

Remark Scorer::remark_on_gap(std::size_t input) const {
  return shared_.model.encoding.imputes || fills_gaps_of(input) ? Remark::imputed : Remark::missing;
}

// Remarks name the columns of the file, so those on a missing result go to the sources that lack a value.
void Scorer::derive_column(std::size_t input) {
  const Encoding& encoding = shared_.model.encoding;
  const InputColumn& column = encoding.columns[input];
  std::vector<Operand> operands(column.sources.size());
  std::ranges::transform(column.sources, operands.begin(), [&](std::size_t c) {
    return shared_.is_categorical(c) ? Operand{nullptr, block_.codes(c), levels_[c].values.data()}
                                     : Operand{block_.numbers(c)};
  });
  for (const std::size_t n : derive(*column.derivation, operands, block_, input)) {
    vet(n, input, [&] {
      fail(Fault::data, "{}: {}. Correct the row, or leave a cell empty.", place_of(n),
           describe_undefined(column.name, *column.derivation, operands, n));
    });
  }
  bindings_[input].has_missing = false;
  for (std::size_t n = 0; n < block_.rows; ++n) {
    const bool is_missing =
        column.is_categorical() ? block_.codes(input)[n] == missing_code : std::isnan(block_.numbers(input)[n]);
    bindings_[input].has_missing |= is_missing;
    for (std::size_t i = 0; is_missing && i < operands.size(); ++i) {
      const std::size_t source = column.sources[i];
      if (std::isnan(operands[i].number(n)))
        remarks_.push_back({n, input == shared_.offset ? Remark::missing : remark_on_gap(source), source});
    }
    if (column.is_categorical()) {
      if (bindings_[input].level(block_.codes(input)[n]) == std::ssize(column.levels) &&
          (encoding.imputes || !is_missing))
        remarks_.push_back({n, Remark::new_level, input, is_missing ? std::string_view(missing_level) : "another bin"});
    } else if (const double x = block_.numbers(input)[n]; x < column.spread.least || x > column.spread.greatest) {
      for (const std::size_t source : column.sources) remarks_.push_back({n, Remark::out_of_range, source});
    }
  }
}

// Levels that training saw can still make a combination that it did not see.
void Scorer::remark_on_new_groups() {
  const Encoding& encoding = shared_.model.encoding;
  for (std::size_t t = 0; t < encoding.groups.size() && !shared_.for_population; ++t) {
    const std::vector<std::size_t>& columns = encoding.groups[t].columns;
    for (std::size_t n = 0; n < block_.rows; ++n) {
      const auto level = [&](std::size_t c) -> std::size_t { return bindings_[c].level(block_.codes(c)[n]); };
      if (scorer_.groups().terms[t].level[n] == GroupBlock::unseen &&
          std::ranges::all_of(columns, [&](std::size_t c) { return level(c) < encoding.columns[c].levels.size(); }))
        remarks_.push_back(
            {n, Remark::new_level, columns.back(), encoding.columns[columns.back()].levels[level(columns.back())]});
    }
  }
}

// A cell that is unreadable needs no other remark, and nor does a row. An imputed value is remarked on before the new
// level that it may be.
void Scorer::order_remarks() {
  const auto key = [](const RowRemark& remark) {
    return std::tuple(remark.row, remark.input != RowRemark::whole_row, remark.input, remark.kind != Remark::unreadable,
                      remark.kind == Remark::new_level, remark.kind);
  };
  std::ranges::stable_sort(remarks_, {}, key);
  std::size_t kept = 0;
  for (const RowRemark& remark : remarks_) {
    const RowRemark& last = remarks_[kept == 0 ? 0 : kept - 1];
    const bool is_covered =
        last.input == RowRemark::whole_row ||
        (last.input == remark.input && (last.kind == remark.kind || last.kind == Remark::unreadable));
    if (kept == 0 || last.row != remark.row || !is_covered) remarks_[kept++] = remark;
  }
  remarks_.resize(kept);
}

void Scorer::vet_remarks() {
  const std::size_t count = remarks_.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (remarks_[i].kind == Remark::missing && job_.refuses_missing) {
      fail(Fault::data, "{}, column {}: the value is missing (NaN). Fill it in, or train with {}.",
           place_of(remarks_[i].row), quote(shared_.inputs[remarks_[i].input]), Option{"missing", "impute"});
    }
    if (remarks_[i].kind != Remark::new_level) continue;
    const RowRemark remark = remarks_[i];
    const InputColumn& column = shared_.model.encoding.columns[remark.input];
    vet(remark.row, remark.input, [&] {
      if (first_invalid_byte(remark.level) != std::string_view::npos)
        fail(Fault::data, "{}, column {}: {} is not UTF-8 text. Convert it to UTF-8.", place_of(remark.row),
             quote(column.name), quote(remark.level));
      if (job_.notes_bad_rows && column.numeric_levels &&
          read_number(remark.level, file_.decimal_mark).form == Number::Form::infinite)
        fail(Fault::data, "{}, column {}: {} is not a finite number. Correct it, or give NaN if it is missing.",
             place_of(remark.row), quote(column.name), quote(remark.level));
      if (job_.refuses_new_levels) refuse_new_level(place_of(remark.row), std::string(remark.level), column);
    });
  }
  if (remarks_.size() > count) order_remarks();
}

// The variance of the log-odds overflows from about 1e154 sds on. The row's largest value out of range takes the
// blame, or else its offset.
void Scorer::remark_on_overflow() {
  if (!shared_.predictor) return;
  const std::size_t count = remarks_.size();
  for (std::size_t n = 0, i = 0; n < block_.rows; ++n) {
    if (!std::isnan(predictions().p(static_cast<Index>(n), 0)) || std::isnan(scorer_.features().offset[n])) continue;
    const auto size_of = [&](std::size_t input) {
      return shared_.is_categorical(input) ? 0 : std::abs(block_.numbers(input)[n]);
    };
    std::optional<std::size_t> largest = shared_.offset;
    for (; i < count && remarks_[i].row <= n; ++i) {
      const RowRemark& remark = remarks_[i];
      if (remark.row == n && remark.kind == Remark::out_of_range &&
          (!largest || size_of(remark.input) >= size_of(*largest)))
        largest = remark.input;
    }
    if (!largest) continue;
    const Message fault = message(
        "{}, column {}: the value is so far out of the training range that the prediction overflows. Correct it.",
        place_of(n), quote(shared_.inputs[*largest]));
    remarks_.push_back(job_.notes_bad_rows
                           ? RowRemark{n, Remark::unreadable, *largest, {}, std::make_shared<Message>(fault)}
                           : RowRemark{n, Remark::out_of_range, *largest});
  }
  if (remarks_.size() > count) order_remarks();
}

void Scorer::read_numbers(std::size_t input, std::size_t read) {
  const NumberReader& reader = file_.readers[read];
  const std::size_t position = file_.positions[read];
  double* values = block_.numbers(input);
  Profile profile;
  reader.read(*cells_, {position, first_row_, block_.rows}, profile, values);
  const auto require_readable = [&](const Profile& seen) {
    require_numbers(seen, shared_.inputs[input], "");
    if (!file_.mark_is_certain) require_unambiguous(seen, shared_.inputs[input]);
  };
  if (!notes_bad_rows()) {
    require_readable(profile);
  } else if (profile.has_unread() || profile.grouped) {
    for (std::size_t n = 0; n < block_.rows; ++n) {
      Profile own;
      std::array<double, padded(1)> unused;
      reader.read(*cells_, {position, first_row_ + n, 1}, own, unused.data());
      vet(n, input, [&] { require_readable(own); });
    }
  }
  if (profile.formatted() && !format_note_)
    format_note_ = note_on_format(profile.formatted(), shared_.inputs[input], file_.decimal_mark);

  const std::vector<InputColumn>& columns = shared_.model.encoding.columns;
  for (std::size_t n = 0; input < columns.size() && columns[input].is_percentage && n < block_.rows; ++n) {
    if (lacks_percent_sign(columns[input], values[n]) &&
        nfkc(cells_->cell(first_row_ + n, position)).find('%') == std::string::npos)
      vet(n, input, [&] { refuse_bare_percentage(place_of(n), columns[input], values[n]); });
  }
  remark_on_numbers(input, !profile.missing_counts.empty() || profile.has_unread());
}

void Scorer::remark_on_numbers(std::size_t input, bool has_missing) {
  const Encoding& encoding = shared_.model.encoding;
  const double* values = block_.numbers(input);
  const bool is_offset = input == shared_.offset;
  const bool needs_value = is_offset || !encoding.columns[input].is_auxiliary || fills_gaps_of(input);
  for (std::size_t n = 0; has_missing && needs_value && n < block_.rows; ++n) {
    if (std::isnan(values[n])) remarks_.push_back({n, is_offset ? Remark::missing : remark_on_gap(input), input});
  }
  if (input == encoding.columns.size()) return;
  bindings_[input].has_missing = has_missing;
  if (shared_.is_only_offset(input)) return;
  const ColumnStats& trained = encoding.columns[input].spread;
  const auto all = Eigen::ArrayXd::Map(values, static_cast<Index>(block_.rows));
  if (!has_missing && all.minCoeff() >= trained.least && all.maxCoeff() <= trained.greatest) return;
  for (std::size_t n = 0; n < block_.rows; ++n) {
    if (!(values[n] < trained.least || values[n] > trained.greatest)) continue;
    remarks_.push_back({n, Remark::out_of_range, input});
    if (values[n] <= 0) vet(n, input, [&] { require_domains(input, n); });
  }
}

void Scorer::require_domains(std::size_t input, std::size_t n) const {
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
  const auto unseen = static_cast<std::int32_t>(shared_.model.encoding.columns[input].levels.size());
  return shared_.level_index[input]->find(is_missing ? missing_level : text, file_.decimal_mark).value_or(unseen);
}

void Scorer::read_levels(std::size_t input, std::size_t read) {
  const InputColumn& column = shared_.model.encoding.columns[input];
  const NumberReader& reader = file_.readers[read];
  Levels& levels = levels_[input];
  Binding& binding = bindings_[input];
  if (levels.dictionary.is_bloated(column.is_grouping)) {
    levels = {};
    binding.level_of_code.resize(1);
  }
  std::int32_t* codes = block_.codes(input);
  levels.dictionary.encode(*cells_, {file_.positions[read], first_row_, block_.rows}, reader, codes);
  const std::vector<Dictionary::Entry>& entries = levels.dictionary.entries();
  for (const Dictionary::Entry& entry : std::span(entries).subspan(levels.is_missing.size())) {
    const bool is_missing = reader.is_missing(entry.level);
    levels.is_missing.push_back(is_missing ? 1 : 0);
    binding.level_of_code.push_back(level_of(input, entry.level, is_missing));
    if (!shared_.is_derived(bindings_.size() - 1)) continue;
    const LevelIndex& index = *shared_.level_index[input];
    levels.values.push_back(is_missing ? CellValue()
                                       : with_code(index.value_of(entry.level, file_.decimal_mark), reader.labels()));
  }
  const bool imputes = shared_.model.encoding.imputes;
  for (std::size_t n = 0; n < block_.rows; ++n) {
    const bool is_missing = levels.is_missing[codes[n]] != 0;
    // An expression needs only a date's value, so one that training did not see is no new level.
    if (column.is_auxiliary && (is_missing ? !fills_gaps_of(input) : std::isfinite(levels.values[codes[n] + 1].day)))
      continue;
    if (is_missing) remarks_.push_back({n, remark_on_gap(input), input});
    if (binding.level(codes[n]) == std::ssize(column.levels) && (imputes || !is_missing))
      remarks_.push_back({n, Remark::new_level, input, entries[codes[n]].level});
  }
}

void Scorer::predict() {
  RowValues offset{};
  if (shared_.offset) std::copy_n(block_.numbers(*shared_.offset), block_.rows, offset.begin());
  RowGaps gaps;
  for (const RowRemark& remark : remarks_) {
    if (remark.kind == Remark::imputed && fills_gaps_of(remark.input)) gaps[remark.row].push_back(remark.input);
    if (remark.kind == Remark::missing || remark.kind == Remark::unreadable || remark.kind == Remark::totals)
      offset[remark.row] = NAN;
  }
  scorer_.score(offset, cells_->line(first_row_ + block_.rows - 1));
  const JointDraws* const draws = job_.joint_draws ? &*job_.joint_draws : nullptr;
  if (draws && shared_.model.response.is_binary()) {
    draws->log_odds(scorer_.features(), drawn_);
  } else if (draws) {
    if (!gaps.empty())
      fail(Fault::data, "{}: it lacks a value, so there are no draws of its classes.", place_of(gaps.begin()->first));
    drawn_.setZero(job_.draws, static_cast<Index>(block_.rows));
  }
  scorer_.average_over_gaps(gaps, offset, draws, &drawn_);
  if (draws) finish_draws();
}

StratumRow Scorer::stratum_row(std::size_t row) const {
  const RowBlock& block = scorer_.features();
  Vector features = Vector::Zero(block.shape().size());
  for (const CodedFeature& feature : block.coded) features[feature.index[row]] += feature.value[row];
  for (Index j = 0; j < std::ssize(block.dense); ++j)
    features[block.first_dense + j] = block.dense[j].values[row] - block.dense[j].centre;
  return {features.allFinite() ? block.offset[row] : NAN, shared_.extension().transpose() * features,
          noise_sources(row)};
}

std::vector<NewLevels::Source> Scorer::noise_sources(std::size_t row) const {
  std::vector<std::uint64_t> level_keys;
  for (const RowRemark& remark : remarks_on(row)) {
    if (remark.kind != Remark::new_level) continue;
    level_keys.resize(bindings_.size());
    level_keys[remark.input] = key_of_new_level(remark);
  }
  return level_keys.empty() ? std::vector<NewLevels::Source>()
                            : shared_.new_levels.noise_sources(block_, bindings_, row, level_keys);
}

std::uint64_t Scorer::key_of_new_level(const RowRemark& remark) const {
  const std::string text(remark.level);
  const bool is_missing = remark.input < file_.readers.size() && !shared_.is_derived(remark.input) &&
                          file_.readers[remark.input].is_missing(text);
  return hash_name(0,
                   is_missing ? missing_level : shared_.level_index[remark.input]->name_of(text, file_.decimal_mark));
}

// Rows of the same new level share its draws. In a population, all rows share one.
void Scorer::draw_new_groups() {
  const Encoding& encoding = shared_.model.encoding;
  for (std::size_t t = 0; t < scorer_.groups().terms.size(); ++t) {
    const auto& [level, values] = scorer_.groups().terms[t];
    for (std::size_t n = 0; n < block_.rows; ++n) {
      if (level[n] != GroupBlock::unseen) continue;
      std::uint64_t key = 2;
      for (const std::size_t c : shared_.for_population ? std::span<const std::size_t>() : encoding.groups[t].columns) {
        const std::int32_t known = bindings_[c].level(block_.codes(c)[n]);
        const std::span<const RowRemark> own = remarks_on(n);
        const auto remark = std::ranges::find_if(
            own, [&](const RowRemark& each) { return each.input == c && each.kind == Remark::new_level; });
        const bool is_new = known >= std::ssize(encoding.columns[c].levels) && remark != own.end();
        key = mix(key, is_new ? key_of_new_level(*remark) : known);
      }
      Vector own(std::ssize(values));
      for (Index e = 0; e < own.size(); ++e) own[e] = values[e][n];
      job_.joint_draws->add_new_level(t, key, own, drawn_.col(static_cast<Index>(n)));
    }
  }
}

// `drawn_` comes with what new levels add to each row's linear predictor, and so take from each threshold.
void Scorer::draw_classes() {
  const Response& response = shared_.model.response;
  const ClassLikelihood& likelihood = *response.likelihood().by_row();
  const Matrix added = std::exchange(drawn_, Matrix(job_.draws * std::ssize(response.classes), drawn_.cols()));
  Matrix weights = Matrix::Zero(static_cast<Index>(padded(job_.draws)), job_.joint_draws->weights().rows());
  weights.topRows(job_.draws) = job_.joint_draws->weights().transpose();
  Matrix eta;
  Matrix p;
  for (std::size_t n = 0; n < block_.rows; ++n) {
    const auto row = static_cast<Index>(n);
    if (std::isnan(predictions().p(row, 0))) continue;
    if (!response.is_ordered() && !added.col(row).isZero(0)) {
      fail(Fault::data, "{}: it has a level that training did not see, so there are no draws of its classes.",
           place_of(n));
    }
    likelihood.drawn_predictors(scorer_.features(), n, weights, eta);
    eta.topRows(job_.draws).colwise() -= added.col(row);
    likelihood.probabilities(eta, p);
    Matrix::Map(drawn_.col(row).data(), job_.draws, p.cols()) = p.topRows(job_.draws);
  }
}

void Scorer::finish_draws() {
  if (job_.draws_new_groups) draw_new_groups();
  for (std::size_t n = 0; n < block_.rows; ++n) {
    for (const auto [key, sd] : noise_sources(n))
      job_.joint_draws->add_noise(key, sd, drawn_.col(static_cast<Index>(n)));
  }
  if (shared_.model.response.has_classes()) return draw_classes();
  RowValues a{};
  RowValues complement;
  for (auto draw : drawn_.rowwise()) {
    Vector::Map(a.data(), draw.size()) = draw;
    shared_.model.response.link->probabilities(a.data(), block_.rows, a.data(), complement.data());
    draw = Vector::Map(a.data(), draw.size());
  }
}

}  // namespace bayeslogit
