BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','4b7c7a3c8e669484',1.79878780712712931628e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','4b7cabb4f7abe4b3',1.79878780716554427139e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','4b7fdd28aea1d6b8',1.79878780796926188469e+09);
INSERT INTO "admissions" VALUES('messages','a028f1dea0c64cb2c0a71b6fbb3afcce','4b7fe991488a5e3c',1.79878780798067688939e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','4b7ff63bef771606',1.7987878079897449017e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','4b7ff2c78141153e',1.79878780799550533299e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	saved FLOAT NOT NULL
, scope TEXT);
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	place TEXT NOT NULL, 
	request JSON NOT NULL, 
	review JSON NOT NULL, 
	status TEXT NOT NULL, 
	decided_by JSON, 
	created FLOAT NOT NULL, 
	expires FLOAT, 
	due FLOAT, carried_out FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('d0110f5309360c6f','4b7cabb4f7abe4b3','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.79878780717339730255e+09,4.95238780717339706436e+09,NULL,1.798787807210791111e+09);
INSERT INTO "approvals" VALUES('08cbd56cb84fbd58','4b7fdd28aea1d6b8','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2027-01-01 07:16 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79878780797278404234e+09,4.95238780797278404241e+09,4.95238780797278404241e+09,NULL);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79878780707054591178e+09,1.798787807216381073e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1.79878780797859573361e+09,1.79878780797859573361e+09);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.79878780798741698268e+09,1.7987878079940662384e+09);
CREATE TABLE asks (
	id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	question JSON NOT NULL, 
	status TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	expires FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "asks" VALUES('b84a44531e3e6434','4b7fe991488a5e3c','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.79878780798244905471e+09,4.95238780798338699322e+09);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	time FLOAT NOT NULL, 
	approval_id TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	event TEXT NOT NULL, 
	person_id TEXT NOT NULL, 
	person_name TEXT NOT NULL, 
	action TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1.79878780717509675025e+09,'d0110f5309360c6f','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79878780719539594647e+09,'d0110f5309360c6f','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79878780721041941648e+09,'d0110f5309360c6f','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79878780797324252125e+09,'08cbd56cb84fbd58','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.7987878080129115581e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','');
CREATE TABLE cached_answers (
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires FLOAT NOT NULL, 
	PRIMARY KEY ("key"), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE checkpoints (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	value JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "checkpoints" VALUES(1,'4b7c7a3c8e669484','1!sorted','attempt','{"is_smalltalk":true}');
INSERT INTO "checkpoints" VALUES(2,'4b7c7a3c8e669484','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(3,'4b7c7a3c8e669484','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'4b7cabb4f7abe4b3','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'4b7cabb4f7abe4b3','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(6,'4b7cabb4f7abe4b3','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(7,'4b7cabb4f7abe4b3','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(8,'4b7cabb4f7abe4b3','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(9,'4b7cabb4f7abe4b3','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(10,'4b7cabb4f7abe4b3','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":0}');
INSERT INTO "checkpoints" VALUES(11,'4b7cabb4f7abe4b3','/pay#1!attempt1','attempt','{"name":"pay","arguments":{"amount":3.0,"note":""},"is_gated":true}');
INSERT INTO "checkpoints" VALUES(12,'4b7cabb4f7abe4b3','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(13,'4b7cabb4f7abe4b3','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(14,'4b7cabb4f7abe4b3','/pay#1','node','{"changed":{"response":"Paid 3"},"ms":5,"to":[]}');
INSERT INTO "checkpoints" VALUES(15,'4b7fdd28aea1d6b8','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(16,'4b7fdd28aea1d6b8','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(17,'4b7fdd28aea1d6b8','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(18,'4b7fdd28aea1d6b8','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(19,'4b7fe991488a5e3c','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'4b7fe991488a5e3c','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(21,'4b7fe991488a5e3c','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(22,'4b7fe991488a5e3c','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(23,'4b7ff63bef771606','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(24,'4b7ff63bef771606','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":0}');
CREATE TABLE documents (
	source TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	title TEXT NOT NULL, 
	link TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	"indexed" FLOAT NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE failures (
	part TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	is_outage BOOLEAN NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (part, subject)
);
CREATE TABLE handovers (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	body JSON NOT NULL, 
	created FLOAT NOT NULL, 
	due FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "handovers" VALUES('048552b3671be0e1','local:jam','local:cleo','local',1,'{"id":"048552b3671be0e1","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo","language":"en"},"card_place":"local:jam","created":1798787807.9979308,"status":"taken","owner":{"id":"local:sam","name":"sam"},"reason":"the customer asks for a person","summary":[{"text":"  Customer: Where is my quokkaberry jam?","message_id":10},{"text":"  Bot: echo: Where is my quokkaberry jam?","message_id":11},{"text":"  Customer: I want to talk to a person","message_id":12}],"mentioned":["local:sam"],"thread":"local:jam","questions":[{"text":"Where is my quokkaberry jam?","message_id":10}],"answers":[{"text":"On its way.","message_id":13}],"forwarded":12,"asked":0.0,"silent_until":4952387808.011409,"quiet_at":4952387808.011409,"due":4952387808.011409,"responded":1798787808.0121052}',1.79878780799793076515e+09,4.95238780801140880596e+09);
CREATE TABLE hash_keys (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	status TEXT NOT NULL, 
	user_id TEXT, 
	attempts INTEGER NOT NULL, 
	sent FLOAT, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "inbox" VALUES(1,'local:4b7c40df2bfe6b46','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79878780707059216501e+09);
INSERT INTO "inbox" VALUES(2,'local:4b7c8ef059aa0dd5','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79878780714092278481e+09);
INSERT INTO "inbox" VALUES(3,'23649e3ab358526cb71e730a825a7a36','local:presses','local:d0110f5309360c6f','press','{}','done','local:lead',0,NULL,1.79878780718888950352e+09);
INSERT INTO "inbox" VALUES(4,'resume:a0a75a30a9c91a3a','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79878780719919395452e+09);
INSERT INTO "inbox" VALUES(5,'local:4b7cdd84c3b3e35f','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.7987878072164092064e+09);
INSERT INTO "inbox" VALUES(6,'local:4b7feaf13b41ed48','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.79878780797861957552e+09);
INSERT INTO "inbox" VALUES(7,'local:4b7ffd9046799c9e','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79878780798744320867e+09);
INSERT INTO "inbox" VALUES(8,'local:4b7ff5e2b31f9dca','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.79878780799409365657e+09);
INSERT INTO "inbox" VALUES(9,'6e0d8685a653a3bc09c394af2ff78831','local:presses','local:048552b3671be0e1','press','{}','done','local:sam',0,NULL,1.79878780800910401341e+09);
CREATE TABLE logins (
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	user JSON NOT NULL, 
	expires FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE marks (
	name TEXT NOT NULL, 
	value FLOAT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('first_start:local',1.79878780706093072887e+09);
CREATE TABLE memories (
	message_id INTEGER NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (message_id)
);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	text TEXT NOT NULL, 
	call JSON, 
	call_id TEXT, 
	author TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	external_id TEXT, 
	created FLOAT NOT NULL
, author_id TEXT, files JSON);
INSERT INTO "messages" VALUES(1,'local:main',1,'4b7c7a3c8e669484','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79878780711833524707e+09,NULL,NULL);
INSERT INTO "messages" VALUES(2,'local:main',1,'4b7c7a3c8e669484','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79878780713240790361e+09,NULL,NULL);
INSERT INTO "messages" VALUES(3,'local:main',2,'4b7cabb4f7abe4b3','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79878780716316270826e+09,NULL,NULL);
INSERT INTO "messages" VALUES(4,'local:main',2,'4b7cabb4f7abe4b3','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79878780717620611185e+09,NULL,NULL);
INSERT INTO "messages" VALUES(5,'local:main',4,'4b7cabb4f7abe4b3','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1.79878780721341061587e+09,NULL,NULL);
INSERT INTO "messages" VALUES(6,'local:main',5,'4b7fdd28aea1d6b8','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79878780796331787109e+09,NULL,NULL);
INSERT INTO "messages" VALUES(7,'local:main',5,'4b7fdd28aea1d6b8','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79878780797359061243e+09,NULL,NULL);
INSERT INTO "messages" VALUES(8,'local:shirts',6,'4b7fe991488a5e3c','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79878780797987389565e+09,NULL,NULL);
INSERT INTO "messages" VALUES(9,'local:shirts',6,'4b7fe991488a5e3c','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79878780798417305941e+09,NULL,NULL);
INSERT INTO "messages" VALUES(10,'local:jam',7,'4b7ff63bef771606','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79878780798883581163e+09,NULL,NULL);
INSERT INTO "messages" VALUES(11,'local:jam',7,'4b7ff63bef771606','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.79878780799116230011e+09,NULL,NULL);
INSERT INTO "messages" VALUES(12,'local:jam',8,'4b7ff2c78141153e','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79878780799699854848e+09,NULL,NULL);
INSERT INTO "messages" VALUES(13,'local:jam',9,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.79878780801145291327e+09,'local:sam',NULL);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	turn INTEGER, 
	user_id TEXT, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	target JSON, 
	posted JSON NOT NULL, 
	problem TEXT, 
	status TEXT NOT NULL, 
	created FLOAT NOT NULL, run_id TEXT, 
	UNIQUE ("key")
);
INSERT INTO "outbox" VALUES(1,'4b7c866fef3bff92','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["4b7c866fef3bff92-0"]',NULL,'sent',1.79878780713155484198e+09,'4b7c7a3c8e669484');
INSERT INTO "outbox" VALUES(2,'d0110f5309360c6fs','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"d0110f5309360c6f:withdraw"}]}',NULL,'["d0110f5309360c6fs-0"]',NULL,'sent',1.79878780717611980437e+09,'4b7cabb4f7abe4b3');
INSERT INTO "outbox" VALUES(3,'d0110f5309360c6f','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-08 07:16 UTC","buttons":[{"label":"Approve","id":"d0110f5309360c6f:approve:0","style":"primary"},{"label":"Reject","id":"d0110f5309360c6f:reject:0","style":"danger"},{"label":"Edit","id":"d0110f5309360c6f:edit:0"}],"mentions":["local:lead"]}',NULL,'["d0110f5309360c6f-0"]',NULL,'sent',1.79878780717845368391e+09,'4b7cabb4f7abe4b3');
INSERT INTO "outbox" VALUES(4,'4b7cc94f4cb84ebd','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"d0110f5309360c6f"','[]',NULL,'sent',1.79878780719653415679e+09,'4b7cabb4f7abe4b3');
INSERT INTO "outbox" VALUES(5,'4b7cc04362f30fec','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"d0110f5309360c6fs"','[]',NULL,'sent',1.7987878071990690232e+09,'4b7cabb4f7abe4b3');
INSERT INTO "outbox" VALUES(6,'4b7cd55fd8e6df3b','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["4b7cd55fd8e6df3b-0"]',NULL,'sent',1.79878780721333932871e+09,'4b7cabb4f7abe4b3');
INSERT INTO "outbox" VALUES(7,'08cbd56cb84fbd58s','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"08cbd56cb84fbd58:withdraw"}]}',NULL,'["08cbd56cb84fbd58s-0"]',NULL,'sent',1.79878780797354340548e+09,'4b7fdd28aea1d6b8');
INSERT INTO "outbox" VALUES(8,'08cbd56cb84fbd58','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2027-01-01 07:16 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-08 07:16 UTC","buttons":[{"label":"Approve","id":"08cbd56cb84fbd58:approve:0","style":"primary"},{"label":"Reject","id":"08cbd56cb84fbd58:reject:0","style":"danger"},{"label":"Edit","id":"08cbd56cb84fbd58:edit:0"}],"mentions":["local:lead"]}',NULL,'["08cbd56cb84fbd58-0"]',NULL,'sent',1.79878780797444653505e+09,'4b7fdd28aea1d6b8');
INSERT INTO "outbox" VALUES(9,'b84a44531e3e6434','local:letters','local:shirts',6,'local:ben','post','{"text":"Which size?"}',NULL,'["b84a44531e3e6434-0"]',NULL,'sent',1.7987878079841091633e+09,'4b7fe991488a5e3c');
INSERT INTO "outbox" VALUES(10,'4b7ffd70e0bb053f','local:letters','local:jam',7,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["4b7ffd70e0bb053f-0"]',NULL,'sent',1798787807.99112,'4b7ff63bef771606');
INSERT INTO "outbox" VALUES(11,'048552b3671be0e1','local:letters','local:jam',8,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed. Waiting on us","buttons":[{"label":"Claim","id":"048552b3671be0e1:claim"},{"label":"Reply to customer","id":"048552b3671be0e1:reply"},{"label":"Suggest a reply","id":"048552b3671be0e1:suggest"},{"label":"Resolve","id":"048552b3671be0e1:resolve"},{"label":"Assign","id":"048552b3671be0e1:assign"},{"label":"Wait on customer","id":"048552b3671be0e1:theirs"},{"label":"Snooze","id":"048552b3671be0e1:snooze"},{"label":"Make urgent","id":"048552b3671be0e1:urgent"}],"mentions":["local:sam"]}',NULL,'["048552b3671be0e1-0"]',NULL,'sent',1.79878780800265026095e+09,NULL);
INSERT INTO "outbox" VALUES(12,'048552b3t8','local:letters','local:jam',8,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["048552b3t8-0"]',NULL,'sent',1.79878780800608563429e+09,NULL);
INSERT INTO "outbox" VALUES(13,'4b8007f524f3a067','local:letters','local:jam',9,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["4b8007f524f3a067-0"]',NULL,'sent',1.79878780801126098628e+09,NULL);
INSERT INTO "outbox" VALUES(14,'4b8006b1aa5c5208','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there. Waiting on us","buttons":[{"label":"Reply to customer","id":"048552b3671be0e1:reply"},{"label":"Suggest a reply","id":"048552b3671be0e1:suggest"},{"label":"Resolve","id":"048552b3671be0e1:resolve"},{"label":"Save as answer","id":"048552b3671be0e1:save"},{"label":"Assign","id":"048552b3671be0e1:assign"},{"label":"Wait on customer","id":"048552b3671be0e1:theirs"},{"label":"Wait on us","id":"048552b3671be0e1:ours"},{"label":"Snooze","id":"048552b3671be0e1:snooze"},{"label":"Make urgent","id":"048552b3671be0e1:urgent"},{"label":"Hand back","id":"048552b3671be0e1:back"}]}','"048552b3671be0e1"','[]',NULL,'sent',1.79878780801275658602e+09,NULL);
CREATE TABLE passages (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	page INTEGER, 
	heading TEXT NOT NULL, 
	text TEXT NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
CREATE TABLE report_facts (
	id INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	outcome TEXT NOT NULL, 
	is_helpful BOOLEAN, 
	member JSON, 
	responded FLOAT, 
	closed FLOAT, 
	PRIMARY KEY (id)
);
CREATE TABLE resets (
	user_id TEXT NOT NULL, 
	message_id INTEGER NOT NULL, 
	PRIMARY KEY (user_id)
);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	place TEXT NOT NULL, 
	link TEXT NOT NULL, 
	audience TEXT, 
	user_id TEXT NOT NULL, 
	user JSON NOT NULL, 
	state JSON NOT NULL, 
	status TEXT NOT NULL, 
	error TEXT, 
	outcome TEXT, 
	seconds FLOAT, 
	is_helpful BOOLEAN, 
	is_gap BOOLEAN, 
	created FLOAT NOT NULL, to_erase TEXT, is_cancelled BOOLEAN, quoted_message INTEGER, is_muted BOOLEAN, staff_due FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('4b7c7a3c8e669484',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"hello"}','done',NULL,'smalltalk',6.18495941162109375e-02,NULL,0,1.798787807116231203e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('4b7cabb4f7abe4b3',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 3"}','done',NULL,'replied',4.02090549468994140625e-02,NULL,0,1.79878780716305971144e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('4b7fdd28aea1d6b8',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',7.5984668731689453125e-01,NULL,0,1.79878780796320462227e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('4b7fe991488a5e3c',6,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',0.00730586051940918,NULL,0,1.79878780797978591915e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('4b7ff63bef771606',7,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',3.73935699462890625e-03,NULL,0,1.7987878079887418747e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('4b7ff2c78141153e',8,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.79878780799538683888e+09,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE summaries (
	conversation TEXT NOT NULL, 
	through_turn INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (conversation)
);
CREATE TABLE switches (
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires FLOAT, 
	PRIMARY KEY (kind, subject)
);
CREATE TABLE tallies (
	day INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	amount INTEGER NOT NULL, 
	PRIMARY KEY (day, name)
);
INSERT INTO "tallies" VALUES(20819,'smalltalk',1);
INSERT INTO "tallies" VALUES(20819,'messages',6);
INSERT INTO "tallies" VALUES(20819,'timed',5);
INSERT INTO "tallies" VALUES(20819,'milliseconds',873);
INSERT INTO "tallies" VALUES(20819,'waiting',2);
INSERT INTO "tallies" VALUES(20819,'decisions',1);
INSERT INTO "tallies" VALUES(20819,'decision milliseconds',22);
INSERT INTO "tallies" VALUES(20819,'replied',2);
INSERT INTO "tallies" VALUES(20819,'handed over',1);
INSERT INTO "tallies" VALUES(20819,'escalated',1);
CREATE TABLE tombstones (
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (kind, "key")
);
CREATE TABLE usage (
	id INTEGER NOT NULL, 
	turn INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	input_tokens INTEGER NOT NULL, 
	output_tokens INTEGER NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX approvals_asker ON approvals (asker_id, created);
CREATE INDEX approvals_asker_status ON approvals (asker_id, status);
CREATE INDEX approvals_due ON approvals (due);
CREATE INDEX approvals_run ON approvals (run_id);
CREATE INDEX approvals_status ON approvals (status, created);
CREATE INDEX askers_seen ON askers (last_seen);
CREATE INDEX asks_conversation ON asks (conversation, status);
CREATE INDEX asks_due ON asks (status, expires);
CREATE INDEX handovers_conversation ON handovers (conversation, is_open);
CREATE INDEX handovers_due ON handovers (due);
CREATE INDEX handovers_open ON handovers (is_open, created);
CREATE INDEX inbox_held ON inbox (id) WHERE status = 'held';
CREATE INDEX inbox_pending ON inbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX messages_outside ON messages (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX messages_person ON messages (user_id);
CREATE INDEX messages_turn ON messages (conversation, turn);
CREATE INDEX outbox_failed ON outbox ("key") WHERE status = 'failed';
CREATE INDEX outbox_lane ON outbox (lane, id);
CREATE INDEX outbox_pending ON outbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX outbox_turn ON outbox (turn);
CREATE INDEX passages_source ON passages (source, position);
CREATE INDEX runs_conversation ON runs (conversation, turn);
CREATE INDEX runs_gaps ON runs (created) WHERE is_gap IS 1;
CREATE INDEX runs_outcome ON runs (outcome, turn);
CREATE INDEX usage_run ON usage (run_id);
CREATE INDEX cached_answers_due ON cached_answers (expires);
CREATE INDEX cached_answers_run ON cached_answers (run_id);
CREATE INDEX checkpoints_run ON checkpoints (run_id);
CREATE TRIGGER audit_not_deleted BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER audit_not_rewritten BEFORE UPDATE OF id, time, approval_id, event, action ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE INDEX runs_to_erase ON runs (to_erase) WHERE to_erase IS NOT NULL;
CREATE INDEX runs_quoting ON runs (quoted_message) WHERE quoted_message IS NOT NULL;
CREATE INDEX runs_staff_due ON runs (staff_due) WHERE staff_due IS NOT NULL;
CREATE INDEX runs_created ON runs (created);
CREATE INDEX report_facts_created ON report_facts (created);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',13);
INSERT INTO "sqlite_sequence" VALUES('outbox',14);
COMMIT;
