import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { test } from "./rig/desktop";
import { dragger } from "./rig/drag";
import { picture } from "./rig/picture";

test("in the real window, dropped files join the draft and outlast a restart, and a link goes nowhere", async ({
  desktop,
  world,
}) => {
  const [shot, log] = [join(world.root, "a shot.png"), join(world.root, "build.log")];
  writeFileSync(shot, picture("300x200").data);
  writeFileSync(log, "It broke here.\n");
  await world.script({ expect: "It broke here.", text: "I see it." });
  const drag = await dragger(desktop, world.root);
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");
  const draft = () =>
    desktop.page.evaluate(() => {
      const attached = document.querySelector('[aria-label="Attachments"]');
      return [
        attached?.querySelector("img")?.naturalWidth,
        attached?.textContent,
        document.querySelector("textarea")?.value,
      ];
    });
  const hasAll = () => expect.poll(draft).toEqual([300, "build.log", "@sum.sh "]);
  const files = [shot, log, join(world.project, "sum.sh")].map((path) => pathToFileURL(path).href);
  await drag(files, hasAll);
  await drag(["http://127.0.0.1:9/"], hasAll);
  await drag([pathToFileURL(world.root).href], () => desktop.shows("it is not a file"));

  await desktop.quit();
  await desktop.launch();
  await hasAll();
  await desktop.click("Send");
  await desktop.shows("I see it.");
  expect(desktop.page.errors).toEqual([]);
});
