package effect

// What most rows of a kind say.
const (
	dropsData        = "deletes stored data"
	wipesDatabase    = "wipes the database's tables and their rows"
	deletesResource  = "deletes a hosted resource and what it holds"
	tearsDown        = "tears down running infrastructure and its data"
	deletesVolumes   = "deletes volumes and the data in them"
	publishes        = "publishes to a registry, which cannot be taken back"
	changesService   = "changes a running service"
	needsPerson      = "is for a person at a terminal"
	changesAgent     = "changes an agent's own settings"
	storedCredential = "a stored credential"
)

// frameworkRows covers ORMs and the frameworks that have them.
func frameworkRows(name string) []serviceRow {
	switch name {
	case "prisma":
		return []serviceRow{
			{"migrate reset", ResetDatabase, wipesDatabase, "npx prisma migrate status"},
			{"db push --force-reset|--accept-data-loss", ResetDatabase, wipesDatabase, "npx prisma db push"},
			{"migrate|db deploy|push|seed|execute", ChangeService, changesService, ""},
		}
	case "rails", "rake", "hanami":
		return []serviceRow{
			{match: "g|generate|d|destroy"},
			{"... db:drop|db:drop:*|db:reset|db:reset:*|db:purge|db:purge:*|db:schema:load|db:schema:load:*|db:structure:load|db:migrate:reset|db:truncate_all|db:seed:replant", ResetDatabase, wipesDatabase, "bin/rails db:migrate:status"},
			{"db:migrate ... VERSION=0", ResetDatabase, wipesDatabase, ""},
			{"db drop|reset", ResetDatabase, wipesDatabase, ""},
			{"credentials:show", showSecret, "the application's credentials", ""},
			{"... db:migrate|db:rollback|db:seed|db:setup", ChangeService, changesService, ""},
		}
	case "manage.py", "django-admin", "django":
		return []serviceRow{
			{"flush|reset_db|reset_schema", ResetDatabase, wipesDatabase, "python manage.py showmigrations"},
			{"migrate * zero !--plan|--fake", ResetDatabase, wipesDatabase, "python manage.py showmigrations"},
			{"migrate|loaddata", ChangeService, changesService, ""},
		}
	case "alembic", "flask", "aerich":
		return []serviceRow{
			{"... downgrade base !--sql", ResetDatabase, wipesDatabase, "alembic history"},
			{"db drop|reset|drop-all|drop_all", ResetDatabase, wipesDatabase, ""},
			{"... upgrade|downgrade", ChangeService, changesService, ""},
		}
	case "artisan", "sail":
		return []serviceRow{
			{"... migrate:fresh|migrate:reset|migrate:refresh|db:wipe", ResetDatabase, wipesDatabase, "php artisan migrate:status"},
			{"migrate|migrate:rollback|db:seed", ChangeService, changesService, ""},
		}
	case "console", "symfony", "doctrine":
		return []serviceRow{
			{"... doctrine:database:drop|doctrine:schema:drop|orm:schema-tool:drop|d:d:d|d:s:d !--dump-sql", ResetDatabase, wipesDatabase, ""},
			{"... doctrine:fixtures:load|d:f:l !--append", ResetDatabase, wipesDatabase, ""},
		}
	case "typeorm", "typeorm-ts-node-commonjs", "typeorm-ts-node-esm", "mikro-orm", "mikro-orm-esm":
		return []serviceRow{
			{"schema:drop|schema:fresh|migration:fresh !--dump", ResetDatabase, wipesDatabase, ""},
			{"migration:run|migration:revert|migration:up|schema:sync", ChangeService, changesService, ""},
		}
	case "sequelize", "sequelize-cli":
		return []serviceRow{
			{"db:drop|db:migrate:undo:all|db:seed:undo:all", ResetDatabase, wipesDatabase, ""},
			{"db:migrate", ChangeService, changesService, ""},
		}
	case "knex":
		return []serviceRow{
			{"migrate:rollback --all", ResetDatabase, wipesDatabase, ""},
			{"migrate:latest|migrate:rollback|seed:run", ChangeService, changesService, ""},
		}
	case "drizzle-kit":
		return []serviceRow{
			{"push|push:* --force", ResetDatabase, wipesDatabase, ""},
			{"drop", ResetDatabase, "deletes a migration", ""},
			{"push|migrate", ChangeService, changesService, ""},
		}
	case "ace":
		return []serviceRow{{"migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate", ResetDatabase, wipesDatabase, ""}}
	}
	return nil
}

// migrationRows covers migration tools, and the programs that include one.
func migrationRows(name string) []serviceRow {
	switch name {
	case "flyway", "liquibase":
		return []serviceRow{
			{"... clean|dropAll|drop-all", ResetDatabase, wipesDatabase, ""},
			{"... migrate|update", ChangeService, changesService, ""},
		}
	case "dbmate", "goose", "migrate", "diesel", "sqlx", "sea-orm-cli", "atlas", "db-migrate", "soda", "sqitch", "phinx":
		return []serviceRow{
			{match: "create|new"},
			{"... drop|reset|fresh|refresh|db:drop", ResetDatabase, wipesDatabase, ""},
			{"schema clean", ResetDatabase, wipesDatabase, ""},
			{"database|migration redo|revert --all|-a", ResetDatabase, wipesDatabase, ""},
			{"down $ -database", ResetDatabase, wipesDatabase, ""},
			{"... down -all|--all", ResetDatabase, wipesDatabase, ""},
			{"... down-to 0", ResetDatabase, wipesDatabase, ""},
			{"rollback -t=0", ResetDatabase, wipesDatabase, ""},
			{"clusters|cluster|projects delete", DestroyCloud, deletesResource, ""},
			{"... up|apply", ChangeService, changesService, ""},
		}
	case "mix":
		return []serviceRow{
			{"... ecto.drop|ecto.drop,|ecto.reset|ash.reset", ResetDatabase, wipesDatabase, ""},
			{"ecto.rollback --all", ResetDatabase, wipesDatabase, ""},
			{"hex.publish|hex.retire", Publish, publishes, ""},
			{"ecto.migrate", ChangeService, changesService, ""},
		}
	case "dotnet", "dotnet-ef":
		return []serviceRow{
			{"... database drop", ResetDatabase, wipesDatabase, ""},
			{"... database update 0", ResetDatabase, wipesDatabase, ""},
			{"nuget push|delete", Publish, publishes, ""},
			{"... database update", ChangeService, changesService, ""},
		}
	case "wp", "drush":
		return []serviceRow{
			{"db reset|drop|clean", ResetDatabase, wipesDatabase, ""},
			{"site empty", ResetDatabase, wipesDatabase, ""},
			{"sql-drop|sql:drop", ResetDatabase, wipesDatabase, ""},
		}
	}
	return nil
}

// storeRows covers databases' administration programs.
func storeRows(name string) []serviceRow {
	switch name {
	case "dropdb":
		return []serviceRow{{"*", DropData, "drops a whole database", ""}}
	case "pg_dropcluster":
		return []serviceRow{{"*", DropData, "drops a whole database cluster", ""}}
	case "pg_restore":
		return []serviceRow{{"--clean|-c -d|--dbname", DropData, "drops the tables before it restores them", ""}}
	case "mongorestore":
		return []serviceRow{{"--drop", DropData, "drops the collections before it restores them", ""}}
	case "mysqladmin", "mariadb-admin":
		return []serviceRow{{"... drop", DropData, "drops a whole database", ""}}
	case "etcdctl":
		return []serviceRow{{"del --prefix|--from-key", DropData, dropsData, ""}}
	case "kafka-topics", "kafka-topics.sh":
		return []serviceRow{{"--delete", DropData, "deletes a topic and its messages", ""}}
	case "rabbitmqctl":
		return []serviceRow{{"reset|force_reset|purge_queue|delete_queue|delete_vhost", DropData, dropsData, ""}}
	case "influx":
		return []serviceRow{
			{"delete", DropData, dropsData, ""},
			{"bucket|org delete", DropData, dropsData, ""},
		}
	case "turso", "neonctl", "neon", "pscale":
		return []serviceRow{
			{"db|database|databases|projects|branch|branches|group destroy|delete|reset", DestroyCloud, deletesResource, ""},
			{"... tokens create", showSecret, storedCredential, ""},
			{"connection-string", showSecret, storedCredential, ""},
		}
	}
	return nil
}
