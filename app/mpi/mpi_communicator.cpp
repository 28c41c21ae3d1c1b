#include "mpi_communicator.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>

#include "bayeslogit/support/base/fail.hpp"

// MPI's default answer to an error of its own is to end all ranks, so no status is checked here.
namespace bayeslogit::app {
namespace {

std::string machine_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

struct RankFailure {
  Fault fault = Fault::data;
  std::string message;
  std::string machine;

  auto parts() { return std::tie(fault, message, machine); }
};

[[noreturn]] void end_with_first(std::span<const std::string> failures) {
  const auto first = std::ranges::find_if_not(failures, &std::string::empty);
  Unpacker unpacker{*first};
  RankFailure failure;
  transfer(unpacker, failure);
  if (std::ranges::any_of(failures, &std::string::empty)) {
    failure.message += fmt::format(" (Rank {}, on {}.)", first - failures.begin(), failure.machine);
  }
  throw MpiCommunicator::Ended{failure.fault, failure.message};
}

}  // namespace

MpiCommunicator::MpiCommunicator() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm here = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &here);
  MPI_Comm_size(here, &local_ranks_);
  MPI_Comm_free(&here);
}

MpiCommunicator::~MpiCommunicator() { MPI_Finalize(); }

std::vector<MpiCommunicator::Answer> MpiCommunicator::synchronise(Step step, std::size_t size,
                                                                  const std::string& failure) const {
  if (std::this_thread::get_id() != thread_)
    fail(Fault::usage, "ranks can share this work only on one thread each. Use --threads 1.");
  const Answer own{step, size};
  std::vector<Answer> answers(size_);
  MPI_Allgather(&own, 2, MPI_UINT64_T, answers.data(), 2, MPI_UINT64_T, MPI_COMM_WORLD);
  if (std::ranges::count(answers, Step::fail, &Answer::step) > 0) {
    for (Answer& answer : answers) answer.size = answer.step == Step::fail ? answer.size : 0;
    end_with_first(share(failure, answers));
  }
  const auto differs = [&](const Answer& other) {
    return other.step != step || (step == Step::sum && other.size != size);
  };
  if (std::ranges::any_of(answers, differs)) {
    throw Ended{Fault::data,
                "the ranks have fallen out of step. Run one build, with the same flags, on one kind of processor."};
  }
  return answers;
}

std::vector<std::string> MpiCommunicator::share(const std::string& bytes, std::span<const Answer> answers) {
  std::vector<int> sizes;
  std::vector<int> starts;
  std::uint64_t total = 0;
  for (const Answer& answer : answers) {
    sizes.push_back(static_cast<int>(answer.size));
    starts.push_back(static_cast<int>(total));
    total += answer.size;
  }
  if (total > INT_MAX)
    throw Ended{Fault::data, "the ranks have over 2 GB to tell each other at once. Use fewer ranks."};
  std::string joined(total, '\0');
  MPI_Allgatherv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, joined.data(), sizes.data(), starts.data(),
                 MPI_BYTE, MPI_COMM_WORLD);
  std::vector<std::string> each(answers.size());
  for (std::size_t rank = 0; rank < each.size(); ++rank) each[rank] = joined.substr(starts[rank], sizes[rank]);
  return each;
}

std::vector<std::string> MpiCommunicator::exchange(std::string bytes) const {
  return share(bytes, synchronise(Step::exchange, bytes.size()));
}

// MPI_Allreduce does not promise every rank the same rounding. The largest Hessian has 2e8 numbers, which an int
// counts.
void MpiCommunicator::sum(std::span<double> numbers) const {
  if (is_single()) return;
  synchronise(Step::sum, numbers.size());
  const auto count = static_cast<int>(numbers.size());
  MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : numbers.data(), rank_ == 0 ? numbers.data() : nullptr, count, MPI_DOUBLE,
             MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Bcast(numbers.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

void MpiCommunicator::finish(const std::optional<Error>& error) const {
  Packer packer;
  if (error) {
    RankFailure failure{error->fault(), error->what(), machine_name()};
    transfer(packer, failure);
  }
  synchronise(error ? Step::fail : Step::finish, packer.bytes.size(), packer.bytes);
}

}  // namespace bayeslogit::app
