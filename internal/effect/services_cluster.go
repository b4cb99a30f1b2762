package effect

// clusterRows covers clusters, infrastructure as code and containers.
func clusterRows(name string) []serviceRow {
	switch name {
	case "kubectl", "oc", "k", "kubecolor":
		return []serviceRow{
			{"delete --all|-A|--all-namespaces", DestroyInfra, "deletes every resource of its kind", "+--dry-run=client"},
			{"delete po|pod|pods|po/*|pod/*|pods/*|job|jobs|job/*|jobs/*|job.batch/*|event|events|hpa|rs|replicaset|lease", ChangeService, changesService, ""},
			{"delete|delete-project", DestroyInfra, "deletes cluster resources and what they hold", "+--dry-run=client"},
			{"drain", DestroyInfra, "evicts everything from a node", "+--dry-run=client"},
			{"apply --prune", DestroyInfra, "deletes the resources that the files lack", "+--dry-run=client"},
			{"replace --force", DestroyInfra, "deletes resources to make them anew", ""},
			{"get secret|secrets|secret/*|secrets/* -o=yaml|-o=json|-oyaml|-ojson|--output=yaml|--output=json|-o*data*|--output=*data*|--template=*data* !*.metadata*", showSecret, "a Kubernetes secret", ""},
			{"config view --raw|--flatten", showSecret, "the cluster's credentials", ""},
			{"create token", showSecret, "a cluster token", ""},
			{"rollout restart|undo", ChangeService, changesService, ""},
			{"apply|create|patch|edit|scale|set|replace|cordon|taint|label|annotate", ChangeService, changesService, ""},
		}
	case "helm", "helmfile":
		return []serviceRow{
			{"uninstall|delete|del|un|destroy", DestroyInfra, "removes a release and its resources", "helm list"},
			{"push", Publish, publishes, ""},
			{"install|upgrade|rollback|apply|sync", ChangeService, changesService, ""},
		}
	case "terraform", "tofu", "terragrunt", "opentofu":
		return []serviceRow{
			{match: "plan|validate|fmt|show|init"},
			{match: "... plan"},
			{"... destroy|destroy-all", DestroyInfra, tearsDown, "terraform plan -destroy"},
			{"... apply -destroy|--destroy", DestroyInfra, tearsDown, "terraform plan -destroy"},
			{"state rm|push", DestroyInfra, "makes Terraform forget live resources", "terraform state list"},
			{"workspace delete -force", DestroyInfra, "deletes a workspace's state", ""},
			{"state pull", showSecret, "Terraform's state, with its secrets", ""},
			{"output *password*|*secret*|*token*|*private_key*", showSecret, "a sensitive output", ""},
			{"... apply|import|taint", ChangeService, changesService, ""},
		}
	case "pulumi":
		return []serviceRow{
			{"destroy|down|dn", DestroyInfra, tearsDown, "pulumi destroy --preview-only"},
			{"stack|state rm|delete", DestroyInfra, "deletes a stack's state", ""},
			{"--show-secrets", showSecret, "the stack's secrets", ""},
			{"up|update", ChangeService, changesService, ""},
		}
	case "cdk", "aws-cdk", "cdktf", "cdktf-cli", "vagrant":
		return []serviceRow{
			{"destroy", DestroyInfra, tearsDown, ""},
			{"deploy", ChangeService, changesService, ""},
		}
	case "eksctl", "kops", "argocd", "flux", "velero", "nomad", "talosctl", "kubeadm", "istioctl":
		return []serviceRow{
			{"delete|uninstall|reset", DestroyInfra, tearsDown, ""},
			{"app|cluster|proj|backup|namespace|volume delete", DestroyInfra, tearsDown, ""},
			{"... stop -purge", DestroyInfra, tearsDown, ""},
			{"... sync|reconcile|upgrade|scale", ChangeService, changesService, ""},
		}
	case "docker", "podman", "nerdctl", "finch", "docker-compose", "podman-compose":
		return []serviceRow{
			{"volume rm|remove|prune", DestroyVolume, deletesVolumes, "docker volume ls"},
			{"system prune --volumes", DestroyVolume, deletesVolumes, "docker system prune"},
			{"system|machine reset", DestroyVolume, "deletes every container, image and volume", ""},
			{"machine rm", DestroyVolume, "deletes every container, image and volume", ""},
			{"compose down -v|--volumes|--volume|-vt", DestroyVolume, deletesVolumes, "docker compose down"},
			{"down -v|--volumes|--volume|-vt", DestroyVolume, deletesVolumes, "docker compose down"},
			{"stack|service rm|remove|down", DestroyInfra, tearsDown, ""},
			{"push", ChangeService, changesService, ""},
			{"compose|stack up|down|restart|stop|deploy", ChangeService, changesService, ""},
			{"up|down|restart|stop|rm|kill", ChangeService, changesService, ""},
		}
	case "colima", "limactl":
		return []serviceRow{{"delete", DestroyVolume, "deletes a machine with its containers and volumes", ""}}
	}
	return nil
}
