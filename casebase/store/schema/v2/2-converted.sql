-- `format_1.convert` has moved what these columns held.
ALTER TABLE cases DROP COLUMN codes;
ALTER TABLE cases DROP COLUMN text;
ALTER TABLE cases DROP COLUMN recording;
ALTER TABLE cases DROP COLUMN series;
ALTER TABLE cases DROP COLUMN measurements;
ALTER TABLE queries DROP COLUMN evidence;
