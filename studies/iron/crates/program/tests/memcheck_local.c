// MOCK local attestation and sealing, in the place of scheme/glue/local.c for the constant-time check. As in
// src/mock.rs, a measurement is the image's name. Nothing is encrypted, and anyone can forge the checksums.

#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { kMeasurementBytes = 32, kDataBytes = 64, kReportBytes = 432, kSealingBytes = 560, kSumBytes = 8 };

// FNV-1a, of the reader's measurement and all that follows the checksum's place.
static uint64_t Checksum(const uint8_t* reader, const uint8_t* bytes, size_t size) {
  uint64_t sum = 0xcbf29ce484222325;
  for (size_t index = 0; index < kMeasurementBytes; ++index) sum = (sum ^ reader[index]) * 0x100000001b3;
  for (size_t index = kSumBytes; index < size; ++index) sum = (sum ^ bytes[index]) * 0x100000001b3;
  return sum;
}

void local_measurement(uint8_t* measurement) {
  const char* name = program_invocation_short_name;
  memset(measurement, 0, kMeasurementBytes);
  memcpy(measurement, "mock:", 5);
  memcpy(measurement + 5, name, strnlen(name, kMeasurementBytes - 5));
}

static bool Address(const uint8_t* reader, uint8_t* bytes, size_t size) {
  const uint64_t sum = Checksum(reader, bytes, size);
  return memcpy(bytes, &sum, kSumBytes);
}

static bool IsOurs(const uint8_t* bytes, size_t size) {
  uint8_t own[kMeasurementBytes];
  local_measurement(own);
  const uint64_t sum = Checksum(own, bytes, size);
  return memcmp(bytes, &sum, kSumBytes) == 0;
}

bool local_report(const uint8_t* target, const uint8_t* data, uint8_t* report) {
  local_measurement(report + kSumBytes);
  memcpy(report + kSumBytes + kMeasurementBytes, data, kDataBytes);
  return Address(target, report, kReportBytes);
}

bool local_verify(const uint8_t* report, uint8_t* author, uint8_t* data) {
  memcpy(author, report + kSumBytes, kMeasurementBytes);
  memcpy(data, report + kSumBytes + kMeasurementBytes, kDataBytes);
  return IsOurs(report, kReportBytes);
}

bool local_seal(const uint8_t* plain, uint32_t size, uint8_t* sealed) {
  uint8_t own[kMeasurementBytes];
  local_measurement(own);
  memcpy(sealed + kSealingBytes, plain, size);
  return Address(own, sealed, kSealingBytes + size);
}

bool local_unseal(const uint8_t* sealed, uint32_t size, uint8_t* plain) {
  memcpy(plain, sealed + kSealingBytes, size);
  return IsOurs(sealed, kSealingBytes + size);
}
