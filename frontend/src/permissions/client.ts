import { ProcessService } from "../gen/host/api/apipb/processes_pb";
import { clientOf } from "../host/client";

export const processClient = clientOf(ProcessService);
