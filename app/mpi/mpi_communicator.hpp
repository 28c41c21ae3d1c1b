// The processes that mpirun started, as a Communicator.
//
// Each combining call opens with a handshake, in which each rank says what it is about to do. A rank that has failed
// answers the next handshake with its error instead. So all ranks learn of it at the same point, and none waits for
// ever.
#pragma once

#include <cstdint>
#include <optional>
#include <thread>

#include "bayeslogit/error.hpp"
#include "bayeslogit/support/parallel/communicator.hpp"

namespace bayeslogit::app {

class MpiCommunicator : public Communicator {
 public:
  // Thrown on every rank, with the error of the lowest rank that had one: the one that comes first in the data.
  struct Ended {
    Fault fault;
    std::string message;
  };

  MpiCommunicator();
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;
  ~MpiCommunicator() override;

  std::size_t size() const override { return size_; }
  std::size_t rank() const override { return rank_; }
  std::size_t local_ranks() const override { return local_ranks_; }
  std::vector<std::string> exchange(std::string bytes) const override;
  void sum(std::span<double> numbers) const override;

  // A rank's last call, unless an earlier one threw Ended. It throws that too if any rank has an error.
  void finish(const std::optional<Error>& error) const;

 private:
  enum class Step : std::uint64_t { exchange, sum, finish, fail };
  struct Answer {
    Step step;
    std::uint64_t size;
  };

  std::vector<Answer> synchronise(Step step, std::size_t size, const std::string& failure = "") const;
  static std::vector<std::string> share(const std::string& bytes, std::span<const Answer> answers);

  int size_ = 1;
  int rank_ = 0;
  int local_ranks_ = 1;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace bayeslogit::app
