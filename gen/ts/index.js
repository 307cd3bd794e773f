import { readFileSync } from "node:fs";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

export { Cause, FailureKind, RunState, Verdict } from "./assay/core/v1/core_pb.js";

export function connect(service, address = "127.0.0.1:9000", options = {}) {
  const { key = process.env.ASSAY_API_KEY, ca = process.env.ASSAY_TLS_CA } = options;
  const sendKey = (next) => (request) => {
    request.header.set("authorization", `Bearer ${key}`);
    return next(request);
  };
  const transport = createGrpcTransport({
    baseUrl: address.includes("://") ? address : `${ca ? "https" : "http"}://${address}`,
    interceptors: key ? [sendKey] : [],
    nodeOptions: ca ? { ca: readFileSync(ca) } : {},
  });
  return createClient(service, transport);
}
