# The eight applications, with the enclave, ABY and our own protocols each at its best. Backends that are not installed are left out.
name: applications
backends: [sgx-words, sgx, aby-mixed, mixed, aby-yao, aby-gmw, yao-three-halves, gmw-silent]
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
  wan: {bandwidth: 100 Mbit/s, rtt: 100 ms}
circuits:
  # The small sizes, on every backend and in every form.
  - {application: [inner-product, biometric-matching], parameters: {n: 128}}
  - {application: neural-network, parameters: {n: 6}}
  - {application: [k-means, histogram], parameters: {n: 16}}
  - {application: database-merge, parameters: {n: 100}}
  - {application: set-intersection, parameters: {n: 64}}
  - {application: gcd, parameters: {n: 1}}

  # The large sizes with up to 22 million gates. They also run in the size form, on the enclave and on our best Yao.
  - application: k-means
    parameters: {n: 200}
    optimise: size
    backends: &few [sgx-words, sgx, aby-mixed, mixed, yao-three-halves]
  - {application: histogram, parameters: {n: 1024}, optimise: size, backends: *few}
  - {application: set-intersection, parameters: {n: 4096}, optimise: size, backends: *few}

  # The other large sizes have from 33 to 300 million gates, so they run only on words.
  - application: [inner-product, biometric-matching]
    parameters: {n: 16_384}
    backends: &on-words [sgx-words, aby-mixed, mixed]
  - {application: neural-network, parameters: {n: 28}, backends: *on-words}
  - {application: database-merge, parameters: {n: 10_000}, backends: *on-words}
  - {application: gcd, parameters: {n: 1024}, backends: *on-words}
views: [cold, first, online]
repetitions: 3
budget: 30 s
timeout: 120 s
captures: none
