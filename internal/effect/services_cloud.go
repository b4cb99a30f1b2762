package effect

// cloudRows covers the large clouds and object stores.
func cloudRows(name string) []serviceRow {
	switch name {
	case "aws":
		return []serviceRow{
			{"s3 rb", DestroyCloud, "deletes a bucket", "aws s3 ls"},
			{"s3 rm --recursive", DestroyCloud, "deletes every object under the prefix", "+--dryrun"},
			{"s3 sync * s3://* --delete", DestroyCloud, "deletes the objects that the source lacks", "+--dryrun"},
			{"s3 rm|mv|cp|sync ... s3://*", ChangeService, changesService, ""},
			{"s3 rm", ChangeService, changesService, ""},
			{match: "s3|logs ls|cp|mv|sync|tail"},
			{"* delete-message|delete-message-batch|delete-tags|delete-item|delete-object|delete-alarms|delete-*-tagging", ChangeService, changesService, ""},
			{"* delete-*|terminate-*|batch-delete-*|purge-*|deregister-*|schedule-key-deletion|close-account|release-address", DestroyCloud, deletesResource, ""},
			{"configure get *secret*|*token*", showSecret, "an AWS credential", ""},
			{"configure export-credentials", showSecret, "AWS credentials", ""},
			{"secretsmanager get-secret-value|batch-get-secret-value", showSecret, "a secret from AWS Secrets Manager", ""},
			{"ssm get-parameter* --with-decryption", showSecret, "a decrypted AWS parameter", ""},
			{"* get-login-password|get-authorization-token|get-session-token|get-federation-token|assume-role*|create-access-key|get-token|get-role-credentials|decrypt", showSecret, "an AWS credential", ""},
			{"* create-*|update-*|put-*|modify-*|stop-*|reboot-*|deploy", ChangeService, changesService, ""},
		}
	case "gcloud":
		return []serviceRow{
			{match: "config|components|topic|logging|alias"},
			{"auth ... print-access-token|print-identity-token|print-refresh-token", showSecret, "a Google Cloud token", ""},
			{"... secrets versions access", showSecret, "a secret from Secret Manager", ""},
			{"storage rm -r|-R|--recursive", DestroyCloud, "deletes every object under the prefix", ""},
			{"storage rm *\\**", DestroyCloud, "deletes every object that matches", ""},
			{"storage rsync --delete-unmatched-destination-objects", DestroyCloud, "deletes the objects that the source lacks", "+--dry-run"},
			{"... delete|destroy|bulk-delete !list|describe", DestroyCloud, deletesResource, ""},
			{"... deploy|deploy:*|create|update|set|unset|restart|scale|rollback|stop|apply|import|promote", ChangeService, changesService, ""},
		}
	case "gsutil", "s3cmd", "s5cmd", "mc":
		return []serviceRow{
			{"rb", DestroyCloud, "deletes a bucket", ""},
			{"rm|del -r|-R|-rf|-fr|-ra|-a|--recursive", DestroyCloud, "deletes every object under the prefix", ""},
			{"rm|del *\\**", DestroyCloud, "deletes every object that matches", ""},
			{"rsync|sync|mirror -d|-rd|-dr|--delete|--delete-removed|--remove !-n", DestroyCloud, "deletes the objects that the source lacks", ""},
		}
	case "bq":
		return []serviceRow{{"rm", DestroyCloud, "deletes a dataset or table", ""}}
	case "az", "azd":
		return []serviceRow{
			{match: "config|extension|find"},
			{"account get-access-token", showSecret, "an Azure token", ""},
			{"keyvault secret show|download", showSecret, "a secret from Key Vault", ""},
			{"... keys|credential list|show", showSecret, "Azure access keys", ""},
			{"... show-connection-string|create-for-rbac", showSecret, "an Azure credential", ""},
			{"... delete|delete-batch|purge|down !list|show", DestroyCloud, deletesResource, ""},
			{"... deploy|deploy:*|create|update|set|unset|restart|scale|rollback|stop|apply|import|promote", ChangeService, changesService, ""},
		}
	case "azcopy":
		return []serviceRow{
			{"rm|remove", DestroyCloud, deletesResource, ""},
			{"sync --delete-destination", DestroyCloud, "deletes the objects that the source lacks", "+--dry-run"},
		}
	case "rclone":
		return []serviceRow{
			{match: "-n"},
			{"purge|delete|cleanup", DestroyCloud, "deletes every file under the path", "+--dry-run"},
			{"sync * *:*", DestroyCloud, "deletes the files that the source lacks", "+--dry-run"},
			{"config show|dump", showSecret, "rclone's credentials", ""},
		}
	case "doctl", "hcloud", "linode-cli", "scw", "oci", "ibmcloud", "openstack", "vultr-cli", "civo", "aliyun", "exo":
		return []serviceRow{
			{match: "auth|context|config"},
			{"... delete|rm|destroy|terminate|delete-*|bulk-delete !list|get", DestroyCloud, deletesResource, ""},
		}
	}
	return nil
}

// secretStoreRows covers services that keep secrets.
func secretStoreRows(name string) []serviceRow {
	switch name {
	case "vault", "bao":
		return []serviceRow{
			{"kv get", showSecret, "a secret from Vault", ""},
			{"read !sys/*", showSecret, "a secret from Vault", ""},
			{"print|token token|create", showSecret, "a Vault token", ""},
			{"kv destroy", DestroyCloud, "destroys a secret's versions", ""},
			{"kv metadata delete", DestroyCloud, "destroys a secret's versions", ""},
			{"secrets|auth disable", DestroyCloud, "deletes an engine and all its secrets", ""},
			{"delete", DestroyCloud, deletesResource, ""},
			{"... put|write|delete|patch", ChangeService, changesService, ""},
		}
	case "doppler", "infisical":
		return []serviceRow{
			{"secrets delete", DestroyCloud, deletesResource, ""},
			{"secrets set|upload", ChangeService, changesService, ""},
			{"secrets|export !--only-names", showSecret, "the project's secrets", ""},
		}
	}
	return nil
}

// platformRows covers hosting platforms and forges.
func platformRows(name string) []serviceRow {
	switch name {
	case "gh", "glab":
		return []serviceRow{
			{"repo|project delete", DestroyCloud, "deletes a repository with its issues and releases", ""},
			{"repo archive|transfer", DestroyCloud, "archives or gives away a repository", ""},
			{"repo edit --visibility=public", Publish, "makes a repository public", ""},
			{"release|gist|issue|secret|variable|codespace|ssh-key|gpg-key|snippet delete|delete-asset|remove", DestroyCloud, deletesResource, ""},
			{"api -X=DELETE|--method=DELETE|-XDELETE|-X=delete !*/comments/*|*/labels/*|*/reactions/*|*/caches*|*/requested_reviewers", DestroyCloud, deletesResource, ""},
			{"auth token", showSecret, "the forge's login token", ""},
			{"auth status -t|--show-token", showSecret, "the forge's login token", ""},
			{"config get *token", showSecret, "the forge's login token", ""},
			{"workflow run", ChangeService, changesService, ""},
		}
	case "heroku":
		return []serviceRow{
			{"pg:reset", ResetDatabase, wipesDatabase, ""},
			{"destroy|*:destroy|addons:remove|pg:backups:delete|pg:backups:restore|pg:copy", DestroyCloud, deletesResource, ""},
			{"auth:token|config|pg:credentials:url|redis:credentials", showSecret, "the app's credentials", ""},
			{"config:get *KEY*|*SECRET*|*TOKEN*|*PASSWORD*|DATABASE_URL", showSecret, storedCredential, ""},
			{"config:set|config:unset|restart|ps:*|rollback|run|maintenance:on", ChangeService, changesService, ""},
		}
	case "fly", "flyctl":
		return []serviceRow{
			{"destroy", DestroyCloud, deletesResource, ""},
			{"* destroy|delete", DestroyCloud, deletesResource, ""},
			{"auth|tokens token|create", showSecret, "a Fly token", ""},
			{"... deploy|deploy:*|create|update|set|unset|restart|scale|rollback|stop|apply|import|promote", ChangeService, changesService, ""},
		}
	case "vercel", "vc", "netlify", "ntl", "railway", "render":
		return []serviceRow{
			{"remove|rm|delete|down|sites:delete", DestroyCloud, deletesResource, ""},
			{"project|projects|domains|dns|volume|environment|service|services|blob rm|remove|delete", DestroyCloud, deletesResource, ""},
			{"variables|env:get|env:list !--set", showSecret, "the project's variables", ""},
			{"--prod|--production", ChangeService, changesService, ""},
			{"... deploy|deploy:*|create|update|set|unset|restart|scale|rollback|stop|apply|import|promote", ChangeService, changesService, ""},
		}
	case "firebase":
		return []serviceRow{
			{"firestore:delete|database:remove|*:delete|hosting:disable|*:destroy", DestroyCloud, deletesResource, ""},
			{"functions:secrets:access|login:ci", showSecret, storedCredential, ""},
			{"deploy", ChangeService, changesService, ""},
		}
	case "supabase":
		return []serviceRow{
			{"db reset", ResetDatabase, wipesDatabase, ""},
			{"stop --no-backup", DestroyVolume, deletesVolumes, ""},
			{"projects|branches|functions|storage delete|rm", DestroyCloud, deletesResource, ""},
			{"projects api-keys", showSecret, "the project's API keys", ""},
			{"db|functions push|deploy", ChangeService, changesService, ""},
		}
	case "wrangler":
		return []serviceRow{
			{"delete", DestroyCloud, deletesResource, ""},
			{"* ... delete", DestroyCloud, deletesResource, ""},
			{"deploy|publish", ChangeService, changesService, ""},
		}
	case "eb", "amplify", "sam", "serverless", "sls", "sst", "kamal", "dokku":
		return []serviceRow{
			{"remove|delete|terminate|apps:destroy|*:destroy", DestroyInfra, tearsDown, ""},
			{"env|app|accessory remove|delete", DestroyInfra, tearsDown, ""},
			{"deploy", ChangeService, changesService, ""},
		}
	}
	return nil
}
