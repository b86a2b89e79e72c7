// Inside the enclave: local attestation and sealing with Intel's trusted runtime. src/sdk.rs declares the
// same functions.

#include <sgx_tseal.h>
#include <sgx_utils.h>
#include <stdbool.h>
#include <string.h>

_Static_assert(sizeof(sgx_report_t) == 432, "REPORT_BYTES in src/sdk.rs");
_Static_assert(sizeof(sgx_sealed_data_t) == 560, "SEALING_BYTES in src/sdk.rs");

enum { kMostPlainBytes = 256 };

// Aligned as the SDK needs it, which the caller's bytes are not.
typedef union {
  sgx_sealed_data_t header;
  uint8_t bytes[sizeof(sgx_sealed_data_t) + kMostPlainBytes];
} Sealed;

void local_measurement(uint8_t* measurement) {
  memcpy(measurement, &sgx_self_report()->body.mr_enclave, sizeof(sgx_measurement_t));
}

// The three images have one configuration, so a target differs from this enclave in its measurement alone.
bool local_report(const uint8_t* target, const uint8_t* data, uint8_t* report) {
  sgx_target_info_t target_info = {0};
  sgx_report_data_t report_data;
  sgx_report_t made;
  if (sgx_self_target(&target_info) != SGX_SUCCESS) return false;
  memcpy(&target_info.mr_enclave, target, sizeof target_info.mr_enclave);
  memcpy(&report_data, data, sizeof report_data);
  if (sgx_create_report(&target_info, &report_data, &made) != SGX_SUCCESS) return false;
  memcpy(report, &made, sizeof made);
  return true;
}

bool local_verify(const uint8_t* report, uint8_t* author, uint8_t* data) {
  sgx_report_t given;
  memcpy(&given, report, sizeof given);
  if (sgx_verify_report(&given) != SGX_SUCCESS) return false;
  // MRENCLAVE leaves out the attributes, and a host can read an enclave that it has started for debugging.
  if (given.body.attributes.flags != sgx_self_report()->body.attributes.flags) return false;
  memcpy(author, &given.body.mr_enclave, sizeof given.body.mr_enclave);
  memcpy(data, &given.body.report_data, sizeof given.body.report_data);
  return true;
}

bool local_seal(const uint8_t* plain, uint32_t size, uint8_t* sealed) {
  const sgx_attributes_t every_flag = {.flags = ~0ULL, .xfrm = 0};
  const sgx_misc_select_t every_selection = ~0U;
  const uint32_t sealed_size = sizeof(sgx_sealed_data_t) + size;
  Sealed made;
  if (size > kMostPlainBytes) return false;
  const sgx_status_t status = sgx_seal_data_ex(SGX_KEYPOLICY_MRENCLAVE, every_flag, every_selection, 0, NULL,
                                               size, plain, sealed_size, &made.header);
  if (status != SGX_SUCCESS) return false;
  memcpy(sealed, made.bytes, sealed_size);
  return true;
}

bool local_unseal(const uint8_t* sealed, uint32_t size, uint8_t* plain) {
  Sealed given;
  if (size > kMostPlainBytes) return false;
  memcpy(given.bytes, sealed, sizeof given.header + size);
  // The SDK believes the header. With the signer's key, which any enclave of the host's own signing shares,
  // the host could plant keys that it knows.
  const sgx_key_request_t* request = &given.header.key_request;
  if (request->key_name != SGX_KEYSELECT_SEAL || request->key_policy != SGX_KEYPOLICY_MRENCLAVE) return false;
  if (given.header.plain_text_offset != size || given.header.aes_data.payload_size != size) return false;
  return sgx_unseal_data(&given.header, NULL, NULL, plain, &size) == SGX_SUCCESS;
}
