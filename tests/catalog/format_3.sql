-- A catalog as format 3 stored it. Every later version must open it, so it is never made again.
PRAGMA application_id = 1413631056;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE dead_files (file TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE "dropped_tables" (
   "id" INTEGER PRIMARY KEY,
   "schema" TEXT NOT NULL,
   "name" TEXT NOT NULL,
   "is_view" INTEGER NOT NULL
, crc INTEGER);
INSERT INTO "dropped_tables" VALUES(2,'default','gone',1,35534595);
CREATE TABLE partitions (
   id INTEGER PRIMARY KEY AUTOINCREMENT,
   table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
   name TEXT NOT NULL,
   location TEXT,
   statistics TEXT, crc INTEGER,
   UNIQUE (table_id, name)
);
INSERT INTO "partitions" VALUES(1,1,'gate=east',NULL,NULL,3945617347);
INSERT INTO "partitions" VALUES(2,1,'gate=west',NULL,NULL,2890450324);
CREATE TABLE "properties" (
   "id" INTEGER PRIMARY KEY,
   "part_count" INTEGER NOT NULL,
   "pairs" TEXT NOT NULL,
   "crc" INTEGER
);
INSERT INTO "properties" VALUES(1048576,1,'{"season":"spring"}',2020784712);
CREATE TABLE "property_history" (
   "id" INTEGER PRIMARY KEY,
   "table_id" INTEGER NOT NULL,
   "old_and_new" TEXT NOT NULL,
   "changed_at" INTEGER NOT NULL,
   "changed_by" TEXT NOT NULL,
   "crc" INTEGER
);
INSERT INTO "property_history" VALUES(1,1,'[{},{"season":"été","closed":"mondays"}]',1799073771299932,'keeper',1799074598031212);
INSERT INTO "property_history" VALUES(2,1,'[{"season":"été"},{"season":"spring"}]',1799073771311723,'keeper',1799077141486751);
INSERT INTO "property_history" VALUES(3,1,'[{"closed":"mondays"},{}]',1799073771316929,'keeper',1799075567594159);
INSERT INTO "property_history" VALUES(4,2,'[{},{"why":"rain"}]',1799073771796472,'keeper',1799076743868541);
INSERT INTO "property_history" VALUES(5,2,'[{"why":"rain"},{}]',1799073771801066,'keeper',1799075322235481);
CREATE TABLE "schemas" (
   "name" TEXT PRIMARY KEY NOT NULL,
   "owner" TEXT NOT NULL,
   "comment" TEXT NOT NULL,
   "location" TEXT,
   "properties" TEXT NOT NULL
, crc INTEGER);
INSERT INTO "schemas" VALUES('default','keeper','Default Hive database',NULL,'{}',2632605473);
CREATE TABLE segments (
   id INTEGER PRIMARY KEY AUTOINCREMENT,
   table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
   partition_id INTEGER NOT NULL,
   width INTEGER NOT NULL,
   rows INTEGER NOT NULL,
   size INTEGER NOT NULL,
   checksum INTEGER NOT NULL,
   file TEXT,
   modified INTEGER,
   batch BLOB
, crc INTEGER);
INSERT INTO "segments" VALUES(1,1,1,2,5,296,2180570404,'11cb01a2d1e780711169aa24.parquet',NULL,NULL,1624783384);
INSERT INTO "segments" VALUES(2,1,2,2,1,208,3961438932,NULL,NULL,X'FFFFFFFFB800000014000000000000000C0016000600050008000C000C0000000003040018000000100000000000000000000A0018000C00040008000A0000005C0000001000000001000000000000000000000004000000000000000000000000000000000000000000000000000000040000000000000008000000000000000000000000000000080000000000000001000000000000000000000002000000010000000000000000000000000000000100000000000000000000000000000028000000000000000100000000000000',1681860563);
CREATE TABLE tables (
   id INTEGER PRIMARY KEY AUTOINCREMENT,
   schema TEXT NOT NULL REFERENCES schemas,
   name TEXT NOT NULL,
   is_view INTEGER NOT NULL,
   version INTEGER NOT NULL,
   options TEXT,
   definition TEXT NOT NULL
, crc INTEGER);
INSERT INTO "tables" VALUES(1,'default','visits',0,2,NULL,'{"partition_count":1,"provider":"parquet","owner":"keeper","created_at":1799073771.2993295,"columns":[{"id":1,"name":"n","type":"int"},{"id":2,"name":"paid","type":"boolean"},{"id":3,"name":"gate","type":"string"}]}',2913383595);
CREATE UNIQUE INDEX "tables_by_name"
    ON "tables" ("schema", "name");
CREATE INDEX segments_by_partition ON segments (table_id, partition_id, file IS NULL);
CREATE INDEX segments_by_file ON segments (file) WHERE file IS NOT NULL;
CREATE TRIGGER bury_file AFTER DELETE ON segments WHEN old.file IS NOT NULL
BEGIN INSERT INTO dead_files VALUES (old.file); END;
CREATE INDEX "schemas_twin"
    ON "schemas" ("name");
CREATE INDEX "tables_twin"
    ON "tables" ("schema", "name", "is_view");
CREATE INDEX "partitions_twin"
    ON "partitions" ("table_id", "name");
CREATE INDEX "segments_twin"
    ON "segments" ("table_id", "partition_id");
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tables',2);
INSERT INTO "sqlite_sequence" VALUES('partitions',2);
INSERT INTO "sqlite_sequence" VALUES('segments',2);
COMMIT;
