//! Manifests that the checks' examples are put together from.

/// A Deployment whose pods have the label `app: NAME`. Each of the lines after `spec` and `pod`
/// goes into that part, indented to suit.
macro_rules! deployment {
    ($name:literal, $replicas:literal $(, spec: [$($spec:expr),*])? $(, pod: [$($pod:expr),*])?) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ", $name, "}\n",
            "spec:\n  replicas: ", $replicas, "\n",
            $($("  ", $spec, "\n",)*)?
            "  selector: {matchLabels: {app: ", $name, "}}\n",
            "  template:\n    metadata: {labels: {app: ", $name, "}}\n",
            "    spec:\n      containers: [{name: ", $name, ", image: example.org/", $name, "}]\n",
            $($("      ", $pod, "\n",)*)?
        )
    };
}

/// A StatefulSet that runs an etcd cluster, with the label `app: etcd`.
macro_rules! etcd {
    ($replicas:literal $(, pod: [$($pod:expr),*])?) => {
        concat!(
            "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: etcd}\n",
            "spec:\n  replicas: ", $replicas, "\n  selector: {matchLabels: {app: etcd}}\n",
            "  template:\n    metadata: {labels: {app: etcd}}\n    spec:\n",
            "      containers:\n        - name: etcd\n          image: example.org/etcd\n",
            "          args: [--initial-cluster=$(PEERS)]\n",
            $($("      ", $pod, "\n",)*)?
        )
    };
}

/// For `pod`: an `affinity` with required terms by hostname, such as `podAntiAffinity: "web"`.
macro_rules! required {
    ($($kind:ident: $($app:literal)+),+) => {
        concat!("affinity:", $(
            "\n        ", stringify!($kind), ":",
            "\n          requiredDuringSchedulingIgnoredDuringExecution:",
            $(
                "\n            - topologyKey: kubernetes.io/hostname",
                "\n              labelSelector: {matchLabels: {app: ", $app, "}}",
            )+
        )+)
    };
}

/// For `pod`: one spread constraint on the pods with the label `app: APP`, and further lines of it.
macro_rules! spread {
    ($app:literal, $key:literal, $when:literal $(, $more:literal)*) => {
        concat!(
            "topologySpreadConstraints:",
            "\n        - topologyKey: ", $key,
            "\n          maxSkew: 1",
            "\n          whenUnsatisfiable: ", $when,
            "\n          labelSelector: {matchLabels: {app: ", $app, "}}",
            $("\n          ", $more,)*
        )
    };
}

/// A PodDisruptionBudget with this limit, on the pods with the label `app: APP`.
macro_rules! pdb {
    ($name:literal, $limit:literal, $app:literal) => {
        concat!(
            "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: ",
            $name,
            "}\n",
            "spec:\n  ",
            $limit,
            "\n  selector: {matchLabels: {app: ",
            $app,
            "}}\n",
        )
    };
}

/// A pod as a dump has it, with the label `app: APP`, and further lines of its `spec` and `status`.
macro_rules! pod {
    ($name:literal, $app:literal, $cpu:literal, [$($spec:expr),*] $(, $status:literal)?) => {
        concat!(
            "apiVersion: v1\nkind: Pod\nmetadata: {name: ", $name, ", labels: {app: ", $app, "}}\n",
            "spec:\n  containers: [{name: main, image: example.org/", $app,
            ", resources: {requests: {cpu: ", $cpu, "}}}]\n",
            $("  ", $spec, "\n",)*
            $("status: {", $status, "}\n",)?
        )
    };
}

/// A Service and a webhook on pods in front of `gate`, and further lines of the webhook.
macro_rules! webhook {
    ($($more:literal),*) => {
        concat!(
            "apiVersion: v1\nkind: Service\nmetadata: {name: gate}\n",
            "spec: {selector: {app: gate}, ports: [{port: 443}]}\n---\n",
            "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n",
            "metadata: {name: gate}\nwebhooks:\n  - name: pods.example.org\n",
            "    clientConfig: {service: {name: gate, namespace: default}}\n",
            "    admissionReviewVersions: [v1]\n    sideEffects: None\n",
            "    rules: [{operations: [CREATE], apiGroups: [\"\"], apiVersions: [v1], resources: [pods]}]\n",
            $("    ", $more, "\n",)*
        )
    };
}

/// A Karpenter NodePool, with a further line of its `spec`.
macro_rules! karpenter_pool {
    ($more:literal) => {
        concat!(
            "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: default}\nspec:\n  ",
            $more,
            "\n  template:\n    spec:\n      requirements: []\n",
            "      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}\n",
        )
    };
}

/// An example of one file, `app.yaml`, made of these documents.
macro_rules! example {
    ($flags:literal, $first:expr $(, $more:expr)* $(,)?) => {
        crate::finding::Example {
            flags: $flags,
            files: &[("app.yaml", concat!($first $(, "---\n", $more)*))],
        }
    };
}
