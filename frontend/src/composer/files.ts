import { create } from "@bufbuild/protobuf";
import { ImageSchema } from "../gen/sdk/pb/message_pb";
import { platform } from "../host/client";
import { refusal } from "../host/problem";
import { folderName } from "../projects/project";
import { type Attached, attach } from "./attached";
import { extendDraft } from "./drafts";
import { mentionOf } from "./mention";

/** The host's limit on an image, checked here so that a larger file is never read. */
const maxMiB = 32;
/** About 60,000 tokens. */
const maxTextKiB = 256;

const imageName = /\.(png|jpe?g|gif|webp|bmp|tiff?)$/i;
const elsewhere = "Put it in the project, and name it with @ so that the agent can work on it there.";

async function read(file: File): Promise<Attached> {
  const { name, type, size } = file;
  const refuse = (why: string, fix = elsewhere) => refusal(`Can't attach ${name}: ${why}.`, fix);
  if (type.startsWith("image/") && type !== "image/svg+xml") {
    if (size > maxMiB << 20) throw refuse(`it is larger than ${maxMiB} MiB`, "Scale it down first.");
    return create(ImageSchema, { mediaType: type, data: new Uint8Array(await file.arrayBuffer()) });
  }
  if (size > maxTextKiB << 10) throw refuse(`it is not an image, and is larger than ${maxTextKiB} KiB`);
  const text = await file.text().catch(() => {
    throw refuse("it can't be read");
  });
  if (text.includes("\0") || text.includes("\ufffd")) throw refuse("it is neither an image nor UTF-8 text");
  return { name, text };
}

/** Attaches all of the files, or else none. */
export const attachFiles = async (session: string, files: File[]) =>
  attach(session, await Promise.all(files.map(read)));

/** Takes what was dropped on the window. A project's own file or folder is mentioned, so the agent knows where it is. */
export async function attachPaths(session: string, project: string, paths: string[]) {
  const inside = (path: string) => project !== "" && path.startsWith(`${project}/`) && !imageName.test(path);
  const load = async (path: string) => {
    const name = folderName(path);
    const data = await platform.dropped?.read(path, maxMiB).catch((why) => {
      throw refusal(`Can't attach ${name}: ${why}.`, elsewhere);
    });
    const ending = imageName.exec(name)?.[1]?.toLowerCase();
    return new File(data ? [data] : [], name, { type: ending && `image/${ending}` });
  };
  await attachFiles(session, await Promise.all(paths.filter((path) => !inside(path)).map(load)));
  for (const path of paths.filter(inside)) extendDraft(session, mentionOf(path.slice(project.length + 1)));
}
