import { DoctorReport } from "../../schemas/doctor.ts";
import { Connection, type RemoteOptions } from "./connection.ts";

/** Has a gateway check its machine and, if one is named, its own team of that name. */
export const examineRemote = (options: RemoteOptions, team: string | undefined): Promise<DoctorReport> =>
  new Connection(options).json(DoctorReport, "POST", "/v1/doctor", { team });
