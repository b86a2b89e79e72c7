// emp-ferret INSTANCES: what `bench2pc-kernels silent` does, with emp-ot's Ferret on the same parameters.

#include <emp-ot/emp-ot.h>

#include <chrono>
#include <iostream>
#include <thread>

namespace {

// Buffered as emp's NetIO is, but on a socket pair.
struct Link : emp::IOChannel<Link> {
  explicit Link(int socket) : in(fdopen(socket, "r")), out(fdopen(socket, "w")) {
    setvbuf(in, new char[emp::NETWORK_BUFFER_SIZE], _IOFBF, emp::NETWORK_BUFFER_SIZE);
    setvbuf(out, new char[emp::NETWORK_BUFFER_SIZE], _IOFBF, emp::NETWORK_BUFFER_SIZE);
  }
  void flush() { fflush(out); }
  void send_data_internal(const void* data, size_t size) { fwrite(data, 1, size, out); }
  void recv_data_internal(void* data, size_t size) {
    flush();
    if (fread(data, 1, size, in) != size) emp::error("the peer has gone");
  }
  FILE *in, *out;
};

// Semi-honest, on one thread, and by its quickest call, which copies nothing. A first instance is not timed.
double NsPerOt(int party, int socket, int instances) {
  const emp::PrimalLPNParameter set(6225920, 1520, 262144, 12, 870400, 850, 65536, 10);
  Link* link = new Link(socket);
  emp::FerretCOT<Link> ferret(party, 1, &link, false, true, set);
  std::vector<emp::block> ots(set.n);
  ferret.rcot_inplace(ots.data(), set.n);
  int64_t made = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < instances; ++done) made += ferret.rcot_inplace(ots.data(), set.n);
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  link->flush();
  ferret.skip_file();
  return elapsed.count() / made;
}

}  // namespace

int main(int count, char** words) {
  int ends[2];
  if (count != 2) return std::cerr << "usage: emp-ferret INSTANCES\n", 2;
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return perror("socketpair"), 1;
  std::thread sender(NsPerOt, emp::ALICE, ends[0], std::stoi(words[1]));
  const double ns = NsPerOt(emp::BOB, ends[1], std::stoi(words[1]));
  sender.join();
  std::cout << "{\"ns_per_ot\": " << ns << "}\n";
}
