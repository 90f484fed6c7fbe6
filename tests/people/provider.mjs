// A real OpenID provider. It takes any password, and reads an account's claims from LOGIN.json.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";

const [folder, port, ...returns] = process.argv.slice(2);
const { default: Provider } = createRequire(`${folder}/`)("oidc-provider");

new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "hivehub", client_secret: "the client's secret", redirect_uris: returns }],
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups"] },
  async findAccount(context, sub) {
    const account = await readFile(`${process.env.ACCOUNTS}/${sub}.json`);
    return { accountId: sub, claims: () => ({ sub, ...JSON.parse(account) }) };
  },
}).listen(port, "127.0.0.1");
