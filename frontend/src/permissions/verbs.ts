import type { Verb } from "./graph";

/** How each kind of line is said and drawn. Colour is never the only sign: the words are in the details. */
export const verbs: Record<Verb, { says: string; ink: string; width: number }> = {
  write: { says: "writes", ink: "text-accent", width: 2.75 },
  read: { says: "reads", ink: "text-blue", width: 1.25 },
  connect: { says: "connects to", ink: "text-teal", width: 1.75 },
  hold: { says: "holds", ink: "text-bad", width: 1.75 },
  receive: { says: "gets", ink: "text-violet", width: 1.25 },
};

/** The dashes of a line that the user granted. */
export const grantedDashes = "5 5";
