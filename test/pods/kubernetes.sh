# Starts containerd, a control plane and a kubelet. Nothing outside the node's network namespace can reach them.
set -euo pipefail
cd "$NODE_DIR"
start() {
  "$@" >"/var/log/$1.log" 2>&1 &
  echo $! >"$1.pid"
}
await() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || { echo "\`$*\` still fails. See $PODS_CACHE/logs." >&2 && exit 1; }
    sleep 1
  done
}

mkdir cni
echo '{ "cniVersion": "0.3.1", "name": "none", "type": "loopback" }' >cni/none.conf
cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
# Asks for no lower OOM score than its own, which would take CAP_SYS_RESOURCE.
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$NODE_DIR/cni" }
END
start containerd --config containerd.toml
start etcd --data-dir /var/lib/etcd

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2048
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir . --advertise-address "$NODE_ADDRESS" \
  --token-auth-file tokens.csv --allow-privileged --service-cluster-ip-range 198.51.100.0/24 \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
  --service-account-issuer node-1 --kubelet-preferred-address-types InternalIP
cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
clusters: [{ name: test, cluster: { server: "https://$NODE_ADDRESS:6443", certificate-authority: apiserver.crt } }]
users: [{ name: admin, user: { token: "$token" } }]
contexts: [{ name: test, context: { cluster: test, user: admin } }]
current-context: test
END

await ctr version
for image in pause wattmesh; do ctr --namespace k8s.io images import $image.tar >/dev/null && rm $image.tar; done
await kubectl get --raw /readyz
start kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
start kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
  --flex-volume-plugin-dir "$NODE_DIR/volume-plugins"

cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: $NODE_DIR/volume-plugins
END
start kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip "$NODE_ADDRESS"
await kubectl wait node/node-1 --for condition=Ready --timeout 0
await kubectl get serviceaccount default
