#include "bayeslogit/analysis/model/posterior_arrays.hpp"

#include <bit>
#include "bayeslogit/inference/multilevel/group_posterior.hpp"
#include "bayeslogit/inference/prior/normal_prior.hpp"
#include "bayeslogit/support/base/base64.hpp"

namespace bayeslogit {

namespace {

static_assert(std::endian::native == std::endian::little, "arrays are stored little-endian");

constexpr std::array<std::string_view, 4> flat_array_names{"mean", "factor", "draws", "basis"};
constexpr auto group_array_names = std::to_array<std::string_view>(
    {"mean", "factor", "draws",  // of the fixed effects
     "group_starts", "group_covariances", "joint_mean", "column_lengths", "column_rows", "column_values", "core",
     "spreads", "sensitivity", "joint_draws", "joint_spreads", "level_tables", "new_level_spreads", "summary_places",
     "summary_values", "third_cumulants"});

template <class Array>
std::string encode_array(const Array& values) {
  return to_base64(std::as_bytes(std::span(values.data(), values.size())));
}

void require_fit(bool holds) {
  if (!holds) throw std::invalid_argument("the posterior does not fit the terms");
}

Vector decode_numbers(std::string_view text) {
  Vector values(text.size() * 3 / 4 / sizeof(double) + 1);
  prefer_huge_pages(values.data(), values.size() * sizeof(double));
  values.conservativeResize(
      static_cast<Index>(from_base64(text, reinterpret_cast<std::byte*>(values.data())) / sizeof(double)));
  if (!values.allFinite()) throw std::invalid_argument("a number is not finite");
  return values;
}

// Takes the arrays in turn.
class ArrayReader {
 public:
  explicit ArrayReader(std::span<const std::string_view> arrays) : left_(arrays) {}

  template <class Item>
  std::vector<Item> items() {
    const std::string_view text = next();
    std::vector<Item> values(text.size() * 3 / 4 / sizeof(Item) + 1);
    values.resize(from_base64(text, reinterpret_cast<std::byte*>(values.data())) / sizeof(Item));
    return values;
  }

  Vector vector(Index size) {
    Vector values = decode_numbers(next());
    require_fit(values.size() == size);
    return values;
  }

  // With a multiple of `multiple` columns.
  Matrix matrix(Index rows, Index multiple = 1) {
    const Vector values = decode_numbers(next());
    require_fit(values.size() % (rows * multiple) == 0);
    return Matrix::Map(values.data(), rows, values.size() / rows);
  }

  Cholesky factor(Index size) { return decode_factor(next(), size); }

 private:
  // An array that is left out is empty.
  std::string_view next() {
    return left_.empty() ? std::string_view() : std::exchange(left_, left_.subspan(1)).front();
  }

  std::span<const std::string_view> left_;
};

// The number of tables as one integer, and then their arrays end to end.
std::string encode_tables(const LevelTables& tables) {
  std::vector<std::byte> bytes;
  const auto add = [&](const auto&... arrays) {
    (std::ranges::copy(std::as_bytes(std::span(arrays.data(), arrays.size())), std::back_inserter(bytes)), ...);
  };
  add(std::array{static_cast<std::int32_t>(tables.count())}, tables.levels, tables.sides, tables.frames, tables.typical,
      tables.marginal);
  return to_base64(bytes);
}

LevelTables decode_tables(std::span<const std::byte> bytes, const LevelRange& finest) {
  const auto take = [&](auto& array) {
    const auto room = std::as_writable_bytes(std::span(array.data(), array.size()));
    require_fit(room.size() <= bytes.size());
    std::copy_n(bytes.begin(), room.size(), room.begin());
    bytes = bytes.subspan(room.size());
  };
  std::array<std::int32_t, 1> count{};
  take(count);
  require_fit(count[0] > 0 && count[0] <= finest.levels);
  LevelTables tables{std::vector<std::int32_t>(count[0]), std::vector<std::int32_t>(count[0]),
                     Matrix(finest.effects * (finest.effects + 1), count[0])};
  take(tables.levels);
  take(tables.sides);
  take(tables.frames);
  tables.typical = tables.marginal = std::vector<std::uint8_t>(bytes.size() / 2);
  take(tables.typical);
  take(tables.marginal);
  require_fit(tables.frames.allFinite() && tables.index(finest.levels, finest.effects));
  return tables;
}

// The tables' offsets are read from the level's columns of the factor, which must have the same rows below their block.
bool has_level_columns(const BlockedPattern& pattern, const LevelRange& finest) {
  if (pattern.core_start() < finest.size()) return false;
  for (Index c = 0; c < finest.size(); ++c) {
    const bool is_last = (c + 1) % finest.effects == 0;
    const Index length = pattern.starts[c + 1] - pattern.starts[c];
    if (!is_last && length != pattern.starts[c + 2] - pattern.starts[c + 1] + 1) return false;
  }
  return true;
}

// The places are the levels' starts, and then the row and column of each entry of T and A. An entry of T lies above the
// diagonal. The values are those entries, the gradient, λ and the rows.
std::pair<std::vector<std::int32_t>, std::vector<double>> flattened(const RowSummary& summary) {
  std::vector<std::int32_t> places = summary.level_starts;
  std::vector<double> values;
  for (const LinearMap* map : {&summary.shifts, &summary.curvature}) {
    for (Index row = 0; row < map->rows(); ++row) {
      for (LinearMap::InnerIterator entry(*map, row); entry; ++entry) {
        places.insert(places.end(), {static_cast<std::int32_t>(row), static_cast<std::int32_t>(entry.col())});
        values.push_back(entry.value());
      }
    }
  }
  values.insert(values.end(), summary.gradient.begin(), summary.gradient.end());
  values.insert(values.end(), summary.direction.begin(), summary.direction.end());
  values.insert(values.end(), summary.rows.data(), summary.rows.data() + summary.rows.size());
  return {std::move(places), std::move(values)};
}

RowSummary decode_summary(ArrayReader& in, const LevelRange& finest, Index size, const Encoding& encoding) {
  const std::vector<std::int32_t> places = in.items<std::int32_t>();
  if (places.empty()) return {};
  require_fit(std::ssize(places) > finest.levels);
  RowSummary summary;
  summary.level_starts.assign(places.begin(), places.begin() + finest.levels + 1);
  require_fit(places.front() == 0 && std::ranges::is_sorted(summary.level_starts));
  const Index entries = (std::ssize(places) - finest.levels - 1) / 2;
  const Index rows = summary.level_starts.back();
  const Index columns = RowSummary::features + finest.effects;
  const Vector values = in.vector(entries + 2 * size + rows * columns);
  const Index features = size - Layout(encoding).shape.thresholds;
  std::vector<Eigen::Triplet<double, Index>> shifts;
  std::vector<Eigen::Triplet<double, Index>> curvature;
  for (Index k = 0; k < entries; ++k) {
    const Index row = places[finest.levels + 1 + 2 * k];
    const Index column = places[finest.levels + 2 + 2 * k];
    require_fit(row >= 0 && column >= 0 && row < size);
    // No two levels of the finest term meet.
    require_fit(column > row ? row < finest.size() && column >= finest.size() && column < features
                             : row >= finest.size() || row / finest.effects == column / finest.effects);
    (column > row ? shifts : curvature).emplace_back(row, column, values[k]);
  }
  summary.shifts.resize(size, size);
  summary.shifts.setFromTriplets(shifts.begin(), shifts.end());
  summary.curvature.resize(size, size);
  summary.curvature.setFromTriplets(curvature.begin(), curvature.end());
  summary.gradient = values.segment(entries, size);
  summary.direction = values.segment(entries + size, size);
  require_fit(summary.direction.head(finest.size()).isZero(0));
  summary.rows = values.tail(rows * columns).reshaped(rows, columns);
  const auto classes = static_cast<double>(encoding.outcome.classes.size());
  for (Index n = 0; n < rows; ++n) {
    const double outcome = summary.rows(n, RowSummary::outcome);
    const double trials = summary.rows(n, RowSummary::trials);
    require_fit(trials >= 0 && outcome >= 0 && outcome <= (encoding.outcome.has_classes() ? classes - 1 : trials));
  }
  return summary;
}

void encode_groups(const GroupPosterior& groups, std::vector<std::string>& out) {
  std::vector<std::int32_t> starts(groups.ranges.size());
  std::ranges::transform(groups.ranges, starts.begin(), &LevelRange::start);
  std::vector<double> covariances;
  for (const Matrix& covariance : groups.covariances)
    covariances.insert(covariances.end(), covariance.data(), covariance.data() + covariance.size());
  const BlockedPattern& pattern = groups.covariance->pattern();
  std::vector<std::int32_t> lengths(pattern.core_start());
  std::transform(pattern.starts.begin() + 1, pattern.starts.end(), pattern.starts.begin(), lengths.begin(),
                 std::minus());
  const auto add = [&](const auto&... arrays) { (out.push_back(encode_array(arrays)), ...); };
  add(starts, covariances, groups.mean, lengths, pattern.rows, groups.covariance->values(),
      pack_lower(groups.covariance->core().lower()), groups.spreads, groups.sensitivity, groups.draws,
      groups.spreads_of_draws);
  out.push_back(groups.tables.count() > 0 ? encode_tables(groups.tables) : "");
  const auto [places, values] = flattened(groups.summary);
  add(groups.new_level_spreads, places, values, groups.third_cumulants);
}

SharedBlockedCovariance decode_blocked_factor(ArrayReader& in, Index size, const Shape& fixed) {
  auto pattern = std::make_shared<BlockedPattern>(BlockedPattern{size, fixed.dense_size + fixed.thresholds});
  for (const std::int32_t length : in.items<std::int32_t>()) pattern->starts.push_back(pattern->starts.back() + length);
  pattern->rows = in.items<std::int32_t>();
  require_fit(pattern->core_size() >= fixed.size() && pattern->is_sound());
  Vector values = in.vector(std::ssize(pattern->rows));
  for (Index c = 0; c < pattern->core_start(); ++c) require_fit(values[pattern->starts[c]] > 0);
  return std::make_shared<BlockedCovariance>(pattern, std::move(values), in.factor(pattern->core_size()));
}

GroupPosterior decode_groups(ArrayReader& in, const Encoding& encoding, const Shape& fixed) {
  GroupPosterior groups;
  const std::vector<std::int32_t> starts = in.items<std::int32_t>();
  require_fit(starts.size() == encoding.groups.size());
  Index entries = 0;
  Index spreads = 0;
  for (const GroupTerm& term : encoding.groups) {
    groups.ranges.push_back({starts[groups.ranges.size()], term.levels(), term.effects()});
    entries += term.effects() * term.effects();
    spreads += spread_count(term.effects());
  }
  Index size = 0;
  for (const std::size_t t : elimination_order(groups.ranges))
    require_fit(std::exchange(size, groups.ranges[t].end()) == groups.ranges[t].start);
  size += fixed.size();

  const Vector covariances = in.vector(entries);
  const double* next = covariances.data();
  for (const LevelRange& range : groups.ranges)
    require_fit(
        Cholesky::of(groups.covariances.emplace_back(Matrix::Map(
                         std::exchange(next, next + range.effects * range.effects), range.effects, range.effects)))
            .has_value());
  groups.mean = in.vector(size);
  groups.covariance = decode_blocked_factor(in, size, fixed);
  groups.spreads = in.matrix(spreads);
  groups.sensitivity = in.matrix(size, spreads);
  groups.draws = in.matrix(size, 8);
  groups.spreads_of_draws = in.matrix(spreads);
  require_fit(groups.spreads.cols() > 0 && groups.sensitivity.cols() <= spreads &&
              groups.spreads_of_draws.cols() == groups.draws.cols());
  const LevelRange& finest = groups.ranges[groups.finest_term()];
  if (const std::vector<std::byte> tables = in.items<std::byte>(); !tables.empty()) {
    require_fit(has_level_columns(groups.covariance->pattern(), finest));
    groups.tables = decode_tables(tables, finest);
  }
  groups.new_level_spreads = in.matrix(spreads);
  require_fit(groups.new_level_spreads.cols() == 0 ||
              groups.new_level_spreads.cols() == GroupPosterior::new_level_draws);
  groups.summary = decode_summary(in, finest, size, encoding);
  groups.third_cumulants = in.matrix(1).transpose();
  require_fit(groups.third_cumulants.size() == 0 || groups.third_cumulants.size() == groups.group_size());
  return groups;
}

}  // namespace

std::string encode_triangle(const Matrix& square) { return encode_array(pack_lower(square)); }

Matrix decode_triangle(std::string_view text, Index size) {
  const Vector packed = decode_numbers(text);
  require_fit(packed.size() == size * (size + 1) / 2);
  Matrix lower = zero_matrix(size, size);
  unpack_lower(packed, lower);
  return lower;
}

Cholesky decode_factor(std::string_view text, Index size) {
  Matrix lower = decode_triangle(text, size);
  if (lower.diagonal().minCoeff() <= 0) throw std::invalid_argument("the factor is singular");
  return Cholesky(std::move(lower));
}

std::span<const std::string_view> array_names(bool has_groups) {
  if (has_groups) return group_array_names;
  return flat_array_names;
}

std::vector<std::string> encode_posterior(const Posterior& posterior) {
  const Covariance& covariance = *posterior.gaussian.covariance;
  const LowRankCovariance* const low_rank = LowRankCovariance::from(covariance);
  std::vector<std::string> arrays;
  arrays.push_back(encode_array(posterior.gaussian.mean));
  arrays.push_back(encode_triangle((low_rank ? low_rank->inner() : covariance.dense()).lower()));
  arrays.push_back(encode_array(posterior.draws));
  if (low_rank) arrays.push_back(encode_array(low_rank->basis()));
  if (posterior.groups) encode_groups(*posterior.groups, arrays);
  return arrays;
}

void decode_posterior(std::span<const std::string_view> arrays, Model& model) {
  const Encoding& encoding = model.encoding;
  const Layout layout(encoding);
  const Shape& shape = layout.shape;
  ArrayReader in(arrays);
  Posterior& posterior = model.posterior;
  posterior.gaussian.mean = in.vector(shape.size());
  if (encoding.groups.empty() && arrays.size() == flat_array_names.size()) {
    const Vector values = decode_numbers(arrays.back());
    const Index rank = values.size() / std::max<Index>(shape.size(), 1);
    const Prior prior = make_prior(model.prior, encoding, layout);
    require_fit(rank > 0 && rank < shape.size() && rank * shape.size() == values.size() &&
                rank % shape.predictors == 0 && has_sparse_root(prior));
    posterior.gaussian.covariance = std::make_shared<LowRankCovariance>(
        sparse_root(prior), std::make_shared<Matrix>(values.reshaped(rank, shape.size())), in.factor(rank));
  } else {
    posterior.gaussian.covariance = dense_covariance(in.factor(shape.size()));
  }
  posterior.draws = in.matrix(shape.size(), 8);
  if (!encoding.groups.empty()) posterior.groups = std::make_shared<GroupPosterior>(decode_groups(in, encoding, shape));
}

}  // namespace bayeslogit
