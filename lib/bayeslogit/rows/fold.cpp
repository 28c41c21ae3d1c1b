#include "bayeslogit/rows/fold.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/linalg/products.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {
namespace {

std::size_t chunk_count(const RowSource& rows, const Pass& pass) {
  // Merging may take a quarter of the time for the sake of a second stripe, a twelfth for a few, a hundredth for more.
  const double work =
      static_cast<double>(rows.row_count()) / static_cast<double>(rows.communicator().size()) * pass.cost_per_row;
  const double merges = work / pass.cost_to_merge;
  const double wanted =
      std::min(work / 2e6, std::max({std::min(merges / 4, 1.0), std::min(merges / 12, 16.0), merges / 100}));
  const std::size_t chunks = std::min(static_cast<std::size_t>(wanted) + 1, rows.block_count());
  return chunks < 8 ? std::bit_floor(chunks) : chunks / 4 * 4;  // counts that threads share evenly
}

int workers_that_fit(const Context& context, Index size) {
  const auto bytes = static_cast<std::size_t>(size * size) * sizeof(double);
  if (bytes < (std::size_t{16} << 20)) return context.workers();
  return static_cast<int>(std::clamp<std::size_t>(available_memory() / 2 / bytes, 1, context.workers()));
}

// One reduction, of the value, the gradient and the curvature's lower triangle.
void sum_over(const Communicator& communicator, Quadratic& sum) {
  const Index side = sum.curvature.rows();
  std::vector<double> numbers(1 + sum.gradient.size() + side * (side + 1) / 2);
  const auto each_run = [&](const auto& visit) {
    double* packed = numbers.data();
    const auto run = [&](double* own, Index count) { visit(own, std::exchange(packed, packed + count), count); };
    run(&sum.value, 1);
    run(sum.gradient.data(), sum.gradient.size());
    for (Index j = 0; j < side; ++j) run(&sum.curvature(j, j), side - j);
  };
  each_run([](const double* own, double* packed, Index count) { std::copy_n(own, count, packed); });
  communicator.sum(numbers);
  each_run([](double* own, const double* packed, Index count) { std::copy_n(packed, count, own); });
}

}  // namespace

void run_pass(const RowSource& rows, const Context& context, const Pass& pass) {
  const Communicator& communicator = rows.communicator();
  if (!communicator.is_single() && !pass.join)
    fail(Fault::usage, "this work cannot be shared among ranks. Use one process.");
  const std::size_t blocks = rows.block_count();
  const std::size_t chunks = chunk_count(rows, pass);
  // The longer stripes come first, so that threads that wait for their turn to merge mostly finish together.
  const auto start_of = [&](std::size_t chunk) { return chunk * (blocks / chunks) + std::min(chunk, blocks % chunks); };
  std::vector<BlockScratch> scratch(pass.workers);
  for_each_in_order(
      pass.workers, chunks,
      [&](std::size_t chunk, int worker) {
        for (std::size_t i = start_of(chunk); i < start_of(chunk + 1); ++i) {
          pass.visit(rows.block(i, scratch[worker]), i, worker);
          if (worker == 0) context.report("", static_cast<double>(i), static_cast<double>(blocks));
        }
      },
      [&](std::size_t, int worker) { pass.merge(worker); });
  if (!communicator.is_single()) pass.join(communicator);
}

Quadratic fold_quadratic(const RowSource& rows, const Context& context, Derivatives derivatives, const AddBlock& add) {
  const Shape shape = rows.shape();
  const Index side = derivatives == Derivatives::second ? shape.size() : 0;
  const auto zero = [&] { return Quadratic{0, Vector::Zero(shape.size()), zero_matrix(side, side)}; };
  const int workers = workers_that_fit(context, side);
  std::vector<std::optional<Quadratic>> parts(workers);
  std::vector<char> spent(workers, 0);
  std::optional<Quadratic> total;
  const auto visit = [&](const RowBlock& block, std::size_t index, int worker) {
    std::optional<Quadratic>& part = parts[worker];
    if (!part) part = zero();
    if (std::exchange(spent[worker], 0) != 0) {
      part->value = 0;
      part->gradient.setZero();
      part->curvature.triangularView<Eigen::Lower>().setZero();
    }
    add(*part, block, index);
  };
  const auto merge = [&](int worker) {
    if (total) {
      *total += *parts[worker];
      spent[worker] = 1;
    } else {
      total.swap(parts[worker]);
    }
  };
  const auto join = [&](const Communicator& communicator) {
    parts.clear();
    if (!total) total = zero();
    sum_over(communicator, *total);
  };
  run_pass(rows, context,
           {side > 0 ? hessian_cost(shape) : gradient_cost(shape), static_cast<double>(shape.size() + 2 * side * side),
            workers, visit, merge, join});
  return total ? std::move(*total) : zero();
}

}  // namespace bayeslogit
