// The build gives this to generated code in place of the library, which would decode every
// .proto file as the page loads. That is a sixth of the time to its first paint, which needs none.
import * as eager from "@bufbuild/protobuf/codegenv2";
import { lazily } from "./lazily";

const putOff =
  <Args extends unknown[], T extends object>(describe: (...args: Args) => T) =>
  (...args: Args) =>
    lazily(() => describe(...args));

export const fileDesc = putOff(eager.fileDesc);
export const messageDesc = putOff(eager.messageDesc);
export const enumDesc = putOff(eager.enumDesc);
export const serviceDesc = putOff(eager.serviceDesc);
