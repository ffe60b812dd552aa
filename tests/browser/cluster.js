// Generates a Kubernetes cluster of any size.
import { scratch } from "./pages.js";

const HOST = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
const REPLICAS = 10;

/**
 * Nodes in three zones, and Deployments of ten replicas, every other one kept apart by node.
 * @param {number} nodes
 * @param {number} pods
 * @returns {string} The file's path.
 */
export function cluster(nodes, pods) {
  const cores = Math.ceil(pods / nodes);
  const machines = Array.from({ length: nodes }, (_, index) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: `n${index}`, labels: { [HOST]: `n${index}`, [ZONE]: `zone-${index % 3}` } },
    status: { allocatable: { cpu: `${cores}`, memory: `${2 * cores}Gi`, pods: "110" } },
  }));
  const apps = Array.from({ length: pods / REPLICAS }, (_, i) => app(`app-${i}`, i % 2 === 0));
  const list = { apiVersion: "v1", kind: "List", items: [...machines, ...apps] };
  return scratch(`cluster-${nodes}.json`, JSON.stringify(list));
}

/**
 * @param {string} name
 * @param {boolean} isKeptApart
 * @returns {object}
 */
function app(name, isKeptApart) {
  const selector = { matchLabels: { app: name } };
  const terms = isKeptApart ? [{ topologyKey: HOST, labelSelector: selector }] : [];
  const spec = {
    containers: [{ name, image: name, resources: { requests: { cpu: "500m", memory: "768Mi" } } }],
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
  };
  const template = { metadata: { labels: selector.matchLabels }, spec };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { replicas: REPLICAS, selector, template },
  };
}
