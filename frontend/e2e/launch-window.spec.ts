import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/desktop";

test("in the real window, a message can be sent while a slow login shell still has the key", async ({
  desktop,
  world,
}) => {
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("local/large");
  await world.script({ text: "The first answer." }, { text: "The second answer." });
  await desktop.send("Hello");
  await desktop.shows("The first answer.");
  await desktop.quit();

  world.writeModels("$LOCAL_API_KEY");
  const profile = `until [ -e ${world.project}/go ]; do sleep 0.05; done; export LOCAL_API_KEY=right-key`;
  writeFileSync(join(world.home, ".profile"), profile);
  await desktop.launch();
  await desktop.send("Again");
  const sending = () => document.querySelector("[aria-label=Send]:disabled") !== null;
  await expect.poll(() => desktop.page.evaluate(sending)).toBe(true);
  expect(await desktop.page.evaluate(() => document.body.textContent)).not.toContain("local/large");
  world.write("go", "");
  await desktop.shows("The second answer.");
});
