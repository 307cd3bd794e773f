import type { DescService } from "@bufbuild/protobuf";
import type { Client } from "@connectrpc/connect";

export { Cause, FailureKind, RunState, Verdict } from "./assay/core/v1/core_pb.js";

export interface Options {
  /** The API key. ASSAY_API_KEY by default. */
  key?: string;
  /** A PEM file of the authority that signed the server's certificate. ASSAY_TLS_CA by default. */
  ca?: string;
}

/**
 * Returns a client for one service of a running `assay serve`, at its gRPC port.
 * TLS is on where there is a `ca`, or the address starts with https://.
 */
export function connect<S extends DescService>(service: S, address?: string, options?: Options): Client<S>;
