// Times our matrix product, Gram matrix and Cholesky factorisation beside those of BLAS libraries, on one thread.
// Each argument is the path of a shared library. `./dev blas` passes OpenBLAS and BLIS.
#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <functional>
#include <span>

#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/linalg/cholesky.hpp"
#include "bayeslogit/support/linalg/feature_block.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace {

using namespace bayeslogit;

// Fortran's calling convention: every argument is a pointer.
using Routine = void (*)(...);

struct Work {
  std::string name;
  const char* routine;
  std::function<Matrix()> ours;
  std::function<Matrix(Routine)> theirs;
};

constexpr double one = 1;
constexpr double zero = 0;

Work matrix_product(int size) {
  const Matrix a = Random({1}).normals(size, size);
  return {fmt::format("Product, {0} × {0}", size), "dgemm_", [=] { return product(a, a); },
          [=](Routine dgemm) {
            Matrix out(size, size);
            dgemm("N", "N", &size, &size, &size, &one, a.data(), &size, a.data(), &size, &zero, out.data(), &size);
            return out;
          }};
}

// Σ weight·φφᵀ for one block. A BLAS needs a scaled copy of the block first.
Work gram_matrix(int size) {
  static constexpr int rows = block_rows;
  const Matrix features = Random({2}).normals(rows, size);
  const Vector weights = Vector::LinSpaced(rows, 0.1, 0.25);
  return {fmt::format("Gram matrix, {} × {}", rows, size), "dsyrk_",
          [=] {
            std::vector<kernels::Column> columns(size);
            for (int j = 0; j < size; ++j) columns[j].values = features.col(j).data();
            Matrix out = Matrix::Zero(size, size);
            kernels::add_gram(columns, weights.data(), rows, out.data(), size);
            return out;
          },
          [=](Routine dsyrk) {
            const Vector roots = weights.cwiseSqrt();
            const Matrix scaled = roots.asDiagonal() * features;
            Matrix out = Matrix::Zero(size, size);
            dsyrk("L", "T", &size, &rows, &one, scaled.data(), &rows, &one, out.data(), &size);
            return out;
          }};
}

Work cholesky_factor(int size) {
  const Matrix root = Random({3}).normals(size, size);
  const Matrix a = product(root, root.transpose()) + size * Matrix::Identity(size, size);
  return {fmt::format("Cholesky, {0} × {0}", size), "dpotrf_", [=] { return Cholesky::of(a).value().lower(); },
          [=](Routine dpotrf) {
            Matrix factor = a;
            int status = 0;
            dpotrf("L", &size, factor.data(), &size, &status);
            return Matrix(factor);
          }};
}

double best_milliseconds(const std::function<Matrix()>& work) {
  double best = 1e9;
  for (const Stopwatch all; all.seconds() < 1;) {
    const Stopwatch once;
    work();
    best = std::min(best, once.seconds());
  }
  return 1000 * best;
}

}  // namespace

int main(int count, char** words) try {
  std::vector<void*> libraries;
  for (const char* path : std::span(words + 1, count - 1)) {
    const Stopwatch loading;
    libraries.push_back(dlopen(path, RTLD_LAZY));
    if (!libraries.back()) throw std::runtime_error(fmt::format("cannot load {}", path));
    fmt::print("{} loads in {:.1f} ms\n", path, 1000 * loading.seconds());
  }
  fmt::print("\nOur time, then each library's time divided by ours:\n");
  for (const Work& work :
       {matrix_product(1000), gram_matrix(50), gram_matrix(1000), cholesky_factor(1000), cholesky_factor(3000)}) {
    const double ours = best_milliseconds(work.ours);
    fmt::print("{:<26}{:>9.3f} ms", work.name, ours);
    for (void* library : libraries) {
      const auto routine = reinterpret_cast<Routine>(dlsym(library, work.routine));
      if (!routine) continue;
      const Matrix difference = (work.theirs(routine) - work.ours()).triangularView<Eigen::Lower>();
      if (difference.norm() > 1e-8) throw std::runtime_error("the results differ");
      fmt::print("{:>8.2f}", best_milliseconds([&] { return work.theirs(routine); }) / ours);
    }
    fmt::print("\n");
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
