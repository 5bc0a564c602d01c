import type { ByteSource } from "../../core/bytes.ts";
import { codedError } from "../coded-error.ts";
import { ciphers } from "../crypto/ciphers.ts";
import { areEqual, toBytes } from "../crypto/data.ts";
import { derivation } from "../crypto/derivation.ts";
import { hashes } from "../crypto/hashes.ts";
import { defineJob, JobMode } from "../crypto/job.ts";
import { keyPairs } from "../crypto/key-pairs.ts";
import { keys } from "../crypto/keys.ts";
import { random } from "../crypto/random.ts";
import { signatures } from "../crypto/signatures.ts";
import { requireBuiltin } from "../loader.ts";
import { innerRefusal } from "../refusal.ts";

// What we lack, by the name that a snippet knows.
const LACKING = {
  DiffieHellman: "crypto.createDiffieHellman",
  DiffieHellmanGroup: "crypto.getDiffieHellman",
  certExportChallenge: "crypto.Certificate.exportChallenge",
  certExportPublicKey: "crypto.Certificate.exportPublicKey",
  certVerifySpkac: "crypto.Certificate.verifySpkac",
  parseX509: "crypto.X509Certificate",
  privateEncrypt: "crypto.privateEncrypt",
  publicDecrypt: "crypto.publicDecrypt",
  setEngine: "crypto.setEngine",
  setFipsCrypto: "crypto.setFips",
};

const LACKING_JOBS = {
  Argon2Job: "crypto.argon2",
  CShakeJob: "cSHAKE with a customization",
  CheckPrimeJob: "crypto.checkPrime",
  DhKeyPairGenJob: "crypto.generateKeyPair('dh')",
  DsaKeyPairGenJob: "crypto.generateKeyPair('dsa')",
  KEMDecapsulateJob: "crypto.decapsulate",
  KEMEncapsulateJob: "crypto.encapsulate",
  KangarooTwelveJob: "KangarooTwelve",
  KmacJob: "KMAC",
  RandomPrimeJob: "crypto.generatePrime",
  TurboShakeJob: "TurboSHAKE",
};

export default function crypto() {
  const binding = {
    ...JobMode,
    ...ciphers,
    ...derivation,
    ...hashes,
    ...keyPairs,
    ...keys(),
    ...random,
    ...signatures,
    getFipsCrypto: () => 0,
    secureHeapUsed() {},
    timingSafeEqual,
  };
  for (const [member, name] of Object.entries(LACKING)) {
    // A class of the binding's is also public under its own name, and has a function that makes it.
    binding[member] = innerRefusal(name, [name, `crypto.${member}`, `crypto.create${member}`]);
  }
  for (const [member, name] of Object.entries(LACKING_JOBS)) {
    const refuse = innerRefusal(name, [name, `${name}Sync`]);
    binding[member] = defineJob(() => refuse);
  }
  return binding;
}

function timingSafeEqual(buf1: ByteSource, buf2: ByteSource): boolean {
  const { isAnyArrayBuffer, isArrayBufferView } = requireBuiltin("internal/util/types");
  for (const [name, value] of Object.entries({ buf1, buf2 })) {
    if (isArrayBufferView(value) || isAnyArrayBuffer(value)) continue;
    const message = `The "${name}" argument must be an instance of ArrayBuffer, Buffer, TypedArray, or DataView.`;
    throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", message);
  }
  if (buf1.byteLength !== buf2.byteLength) {
    throw codedError(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  }
  return areEqual(toBytes(buf1), toBytes(buf2));
}
