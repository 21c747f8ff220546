// The kubeconfigs and proxy settings that berth is compared with kubectl on.
//
// A row changes the `cluster`, `user` or `context` of one that works, or gives `files` of its own. `sees` is what the
// servers must note at the least, so that the two cannot agree by both failing. With `fails`, both must fail, and berth
// with those words. `{secure}` and the like stand for a port, `{root.crt}` for a file in base64, and `{folder}` for where
// the files are.
import { stringify } from "yaml";
import { jwt, RENEWED } from "./loopback-servers.js";

// Go never sends loopback through a proxy, and no row may leave this machine, whatever the client does. 0.0.0.0 is not
// loopback to Go, but a connection to it is. A name with a label of 64 letters does not fit in a DNS query.
const ADDRESS = "0.0.0.0";
const NAME = `${"x".repeat(64)}.api.corp.invalid`;

export function kubeconfigOf({ cluster, user = { token: "t" }, context }) {
  return {
    clusters: [
      {
        name: "c",
        cluster: { server: "https://127.0.0.1:{secure}", "certificate-authority": "../root.crt", ...cluster },
      },
    ],
    users: [{ name: "u", user }],
    contexts: [{ name: "here", context: { cluster: "c", user: "u", ...context } }],
  };
}

const PLAIN = stringify(kubeconfigOf({}));
const NO_CA = { "certificate-authority": undefined };
const ALICE = { "client-certificate": "../alice-chain.crt", "client-key": "../alice.key" };
const bearer = (token) => ({ authorization: [`Bearer ${token}`] });
const ANONYMOUS = { path: "/version", authorization: undefined, certificate: undefined };

const FILES = {
  "several files, of which the first with a name wins, each with paths of its own": {
    files: {
      empty: "",
      "deep/er/a": { users: [{ name: "u", user: { tokenFile: "token" } }], contexts: [{ name: "stale", context: {} }] },
      "deep/er/token": "first\n",
      config: kubeconfigOf({ user: { token: "second", as: "not-merged-in" } }),
    },
    env: { KUBECONFIG: "{folder}/missing::{folder}/empty:{folder}/deep/er/a:{folder}/config:{folder}/deep/er/a" },
    sees: { ...bearer("first"), "impersonate-user": undefined },
  },
  "~/.kube/config": {
    files: { ".kube/config": kubeconfigOf({ cluster: { ...NO_CA, "certificate-authority-data": "{root.crt}" } }) },
    env: { KUBECONFIG: "" },
    sees: bearer("t"),
  },
  "JSON with tabs and nulls": {
    files: { config: JSON.stringify(kubeconfigOf({ user: { token: "t", exec: null, as: null } }), undefined, "\t") },
    sees: bearer("t"),
  },
  "UTF-16 with Windows line ends": {
    files: { config: PLAIN.replaceAll("\n", "\r\n") },
    isUtf16: true,
    sees: bearer("t"),
  },
  "anchors, a merge key, yes for true, and a second document": {
    files: {
      config: `x: &x { server: "https://127.0.0.1:{secure}" }
clusters: [{ name: c, cluster: { <<: *x, insecure-skip-tls-verify: yes } }]
users: [{ name: u, user: { token: 2026-01-02 } }]
contexts: [{ name: here, context: { cluster: c, user: u } }]
---
users: []`,
    },
    sees: bearer("2026-01-02"),
  },
};

const AS = {
  as: "zoë",
  "as-uid": "7",
  "as-groups": ["a", "b, c"],
  "as-user-extra": { "acme.io/(x) 100%": ["1", "2"] },
};
const IMPERSONATED = {
  "impersonate-user": ["zoë"],
  "impersonate-uid": ["7"],
  "impersonate-group": ["a", "b, c"],
  "impersonate-extra-acme.io/(x) 100%": ["1", "2"],
};
const oidc = (idToken, refreshToken) => ({
  "auth-provider": {
    name: "oidc",
    config: {
      "idp-issuer-url": "https://127.0.0.1:{issuer}/",
      "idp-certificate-authority-data": "{root.crt}",
      "client-id": "kubectl",
      "client-secret": "s/1",
      "id-token": idToken,
      "refresh-token": refreshToken,
    },
  },
});

const USERS = {
  "a token file beside a token": { user: { token: "t", tokenFile: "f" }, files: { f: " f\n" }, sees: bearer("f") },
  "a missing token file beside a token": { user: { token: "t", tokenFile: "f" }, sees: bearer("t") },
  "a missing token file": { user: { tokenFile: "f" }, fails: /credentials for context "here": ENOENT/ },
  "a password": { user: { username: "zoë", password: "a:b" }, sees: { authorization: ["Basic em/DqzphOmI="] } },
  "a password and a token": {
    user: { username: "a", password: "b", token: "t" },
    fails: /token cannot be combined with/,
  },
  "a certificate with its chain, and a token": {
    user: { ...ALICE, token: "t" },
    sees: { certificate: "alice", ...bearer("t") },
  },
  "a certificate in base64": {
    user: { "client-certificate-data": "{alice-chain.crt}", "client-key-data": "{alice.key}" },
    sees: { certificate: "alice" },
  },
  "a certificate with another's key": { user: { ...ALICE, "client-key": "../root.key" }, fails: /key values mismatch/ },
  "impersonation with several groups and extras": { user: { token: "t", ...AS }, sees: IMPERSONATED },
  "the same through a proxy": {
    cluster: { "proxy-url": "http://127.0.0.1:{proxy}" },
    user: { token: "t", ...AS },
    sees: IMPERSONATED,
  },
  "impersonation with one group": {
    user: { token: "t", as: "zoë", "as-groups": ["a"] },
    sees: { "impersonate-group": ["a"] },
  },
  "groups with nobody to impersonate": { user: { token: "t", "as-groups": ["a"] }, fails: /need a user in "as"/ },
  "an id-token that holds": {
    user: oidc(jwt("a", 2 ** 32), "first"),
    sees: { ...bearer(jwt("a", 2 ** 32)), renewals: undefined },
  },
  "an id-token that has expired": { user: oidc(jwt("a", 1), "first"), sees: { ...bearer(RENEWED), stored: "second" } },
  "a refresh token that is spent": { user: oidc(jwt("a", 1), "spent"), fails: /did not renew .*invalid_grant/ },
  "the auth provider that kubectl has dropped": {
    user: { "auth-provider": { name: "gcp" } },
    fails: /credential plugin/,
  },
};

const V1 = "client.authentication.k8s.io/v1";
/** A row whose plugin notes its arguments and environment, and then runs `script` or prints `status`. */
function withPlugin({ exec, status = { token: "p" }, script = "", user, ...row }) {
  const plugin = { apiVersion: V1, command: "./bin/made-up-login", interactiveMode: "Never", ...exec };
  const credential = JSON.stringify({ apiVersion: plugin.apiVersion, kind: "ExecCredential", status });
  const note = `printf '%s\\0' "$KUBERNETES_EXEC_INFO" "$OWN,$INHERITED" "$@" > {folder}/plugin-saw`;
  const files = { "bin/made-up-login": `#!/bin/sh\n${note}\n${script}\ncat <<END\n${credential}\nEND` };
  return { user: { ...user, exec: plugin }, files, ...row };
}
const ASK = `printf 'Your code: ' >&2`;

const PLUGINS = {
  "a plugin beside the kubeconfig, with arguments and variables": withPlugin({
    exec: { args: ["a b", "", "$HOME"], env: [{ name: "OWN", value: "own" }] },
    env: { OWN: "outer", INHERITED: "inherited" },
    sees: { ...bearer("p"), given: ["own,inherited", "a b", "", "$HOME"] },
  }),
  "a plugin on PATH that is told of the cluster": withPlugin({
    exec: { command: "made-up-login", provideClusterInfo: true, args: null, env: null },
    cluster: {
      "tls-server-name": "localhost",
      "proxy-url": "http://127.0.0.1:{proxy}",
      "disable-compression": true,
      extensions: [{ name: "client.authentication.k8s.io/exec", extension: { audience: "a", more: [1, null] } }],
    },
    sees: bearer("p"),
  }),
  "a plugin that gives a certificate": withPlugin({
    exec: { provideClusterInfo: true },
    script: `pem() { awk '{ printf "%s%cn", $0, 92 }' "{folder}/../$1"; }`,
    status: { clientCertificateData: "$(pem alice-chain.crt)", clientKeyData: "$(pem alice.key)" },
    sees: { certificate: "alice", authorization: undefined },
  }),
  "a plugin beside a token": withPlugin({ user: { token: "t" }, sees: { ...bearer("t"), given: undefined } }),
  "a plugin beside a certificate": withPlugin({ user: ALICE, sees: { certificate: "alice", given: undefined } }),
  "a plugin that gives nothing": withPlugin({ status: {}, fails: /did not print an ExecCredential/ }),
  "a plugin that fails": withPlugin({ script: "exit 3", fails: /made-up-login failed with exit code 3/ }),
  "a plugin that is not installed": withPlugin({
    exec: { command: "made-up-and-missing", installHint: "Ask for it." },
    fails: /made-up-and-missing is not installed. Ask for it./,
  }),
  "a v1beta1 plugin that prompts on stderr": withPlugin({
    exec: { apiVersion: `${V1}beta1`, interactiveMode: undefined },
    script: ASK,
    process: "own",
    sees: { ...bearer("p"), prompt: "Your code: " },
  }),
  "a plugin that reads from the terminal": withPlugin({
    exec: { interactiveMode: "IfAvailable" },
    script: `${ASK}; read code`,
    status: { token: "$code" },
    process: "terminal",
    sees: { ...bearer("typed"), prompt: "Your code: " },
  }),
  "a plugin that needs a terminal and has none": withPlugin({
    exec: { interactiveMode: "Always" },
    process: "own",
    fails: /needs a terminal/,
  }),
};

const SERVERS = {
  "an intermediate CA": { cluster: { "certificate-authority": "../middle.crt" }, sees: bearer("t") },
  "the server's own certificate as its CA": {
    cluster: { "certificate-authority": "../server.crt" },
    sees: bearer("t"),
  },
  "another's CA": { cluster: { "certificate-authority": "../stranger.crt" }, fails: /Cannot reach.*certificate/ },
  "no CA": { cluster: NO_CA, fails: /Cannot reach.*certificate/ },
  "the system's CAs": {
    cluster: NO_CA,
    env: { SSL_CERT_FILE: "{folder}/../root.crt" },
    process: "own",
    sees: bearer("t"),
  },
  "a CA and no verification": {
    cluster: { "insecure-skip-tls-verify": true },
    fails: /cannot be combined with insecure/,
  },
  "a host that the certificate lacks": { cluster: { server: `https://${ADDRESS}:{secure}` }, fails: /altnames/ },
  "a name for TLS": {
    cluster: { server: `https://${ADDRESS}:{secure}`, "tls-server-name": "localhost" },
    sees: { serverName: "localhost" },
  },
  "an address for TLS": {
    cluster: { server: `https://${ADDRESS}:{secure}`, "tls-server-name": "127.0.0.1" },
    sees: { ...bearer("t"), serverName: undefined },
  },
  "a wrong name for TLS": { cluster: { "tls-server-name": NAME }, fails: /altnames/ },
  "a server with a path": {
    cluster: { server: "https://127.0.0.1:{secure}/k8s/c-1/?a=b" },
    sees: { path: "/k8s/c-1/version" },
  },
  "a password in the server's URL": {
    cluster: { server: "https://a:b%40@127.0.0.1:{secure}" },
    sees: { authorization: ["Basic YTpiQA=="] },
  },
  "an http server, which gets no credentials": {
    cluster: { server: "http://127.0.0.1:{plain}" },
    user: { token: "t", as: "a" },
    sees: { ...ANONYMOUS, "impersonate-user": ["a"] },
  },
  "no scheme and no user": { cluster: { server: "localhost:{plain}" }, context: { user: undefined }, sees: ANONYMOUS },
};

const PROXY = "http://127.0.0.1:{proxy}";
const at = (host, more) => ({ server: `https://${host}:{secure}`, "tls-server-name": "localhost", ...more });
const through = (proxy, to, more) => ({ ...bearer("t"), through: proxy, to, ...more });
const DIRECT = { ...bearer("t"), through: undefined };
const except = (host, NO_PROXY) => ({ cluster: at(host), env: { HTTPS_PROXY: PROXY, NO_PROXY } });
const LOOKED_UP = {
  fails: /Cannot reach \S+ cluster \S+ context "here" at \S+: getaddrinfo/,
  sees: { through: undefined },
};

const PROXIES = {
  "proxy-url with a password, whatever the variables say": {
    cluster: { "proxy-url": "http://a:b%40@127.0.0.1:{proxy}" },
    user: { ...ALICE, token: "t" },
    env: { HTTPS_PROXY: "socks5://127.0.0.1:{socks}", NO_PROXY: "*" },
    sees: through("proxy", "127.0.0.1", { login: "a:b@", certificate: "alice" }),
  },
  "an https proxy": {
    cluster: { "proxy-url": "https://localhost:{tlsProxy}" },
    sees: through("tlsProxy", "127.0.0.1"),
  },
  "a SOCKS proxy with a password": {
    cluster: at(NAME, { "proxy-url": "socks5://a:b%40@127.0.0.1:{socks}" }),
    sees: through("socks", NAME, { login: "a:b@" }),
  },
  "a proxy-url of another kind": { cluster: { "proxy-url": "ftp://127.0.0.1:{proxy}" }, fails: /proxy-url is not/ },
  "a proxy with no scheme": {
    cluster: at(NAME),
    env: { https_proxy: "localhost:{proxy}" },
    sees: through("proxy", NAME),
  },
  "HTTPS_PROXY before https_proxy": {
    cluster: at(ADDRESS),
    env: { HTTPS_PROXY: "socks5h://127.0.0.1:{socks}", https_proxy: PROXY },
    sees: through("socks", ADDRESS),
  },
  "HTTP_PROXY and ALL_PROXY for https": {
    cluster: at(ADDRESS),
    env: { HTTP_PROXY: PROXY, ALL_PROXY: PROXY },
    sees: DIRECT,
  },
  "HTTP_PROXY for http": {
    cluster: { server: `http://${ADDRESS}:{plain}` },
    env: { HTTP_PROXY: PROXY },
    sees: { ...ANONYMOUS, through: "proxy" },
  },
  "a proxy and a loopback address": { ...except("127.0.0.1", ""), sees: DIRECT },
  "a proxy and localhost": { ...except("localhost", ""), sees: DIRECT },
  "NO_PROXY with a range": { ...except(ADDRESS, "corp.invalid, 0.0.0.0/8"), sees: DIRECT },
  "NO_PROXY with an address and its port": { ...except(ADDRESS, `${ADDRESS}:{secure}`), sees: DIRECT },
  "NO_PROXY with a star among others": { ...except(ADDRESS, "corp.invalid,*"), sees: DIRECT },
  "NO_PROXY with near misses of an address": {
    ...except(ADDRESS, `0.0.1.0/24,${ADDRESS}:1,.0,0.0.0.*,::/0,${ADDRESS}/33,a ${ADDRESS}`),
    sees: through("proxy", ADDRESS),
  },
  "NO_PROXY with a parent domain": { ...except(NAME, "Corp.Invalid"), ...LOOKED_UP },
  "NO_PROXY with a wildcard and a port": { ...except(NAME, "*.corp.invalid:{secure}"), ...LOOKED_UP },
  "NO_PROXY with the name itself": { ...except(NAME, NAME), ...LOOKED_UP },
  "NO_PROXY with near misses of a name": {
    ...except(NAME, `orp.invalid,*orp.invalid,.${NAME},corp.invalid:1,https://corp.invalid,corp.invalid/,0.0.0.0/0`),
    sees: through("proxy", NAME),
  },
};

export const TABLE = { ...FILES, ...USERS, ...PLUGINS, ...SERVERS, ...PROXIES };
